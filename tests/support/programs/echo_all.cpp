// Copies its input to its output, lists its arguments as errors, and exits with their number.
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#include <cstdio>
#include <initializer_list>

int main(int count, char** words) {
#ifdef _WIN32
  for (std::FILE* stream : {stdin, stdout}) _setmode(_fileno(stream), _O_BINARY);
#endif
  for (int byte = std::getchar(); byte != EOF; byte = std::getchar()) std::putchar(byte);
  for (int index = 1; index < count; ++index) std::fprintf(stderr, "[%s]", words[index]);
  return count - 1;
}
