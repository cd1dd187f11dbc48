// The part of system_files.h that is the same on every system.
#include "support/system_files.h"

#include <fmt/core.h>

#include <array>
#include <chrono>
#include <random>

#include "support/system.h"

namespace pyker::system {

bool read_rest(std::FILE* file, std::string& text, std::size_t most) {
  std::array<char, 16384> chunk{};
  while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file)) {
    text.append(chunk.data(), count);
    if (text.size() > most) return false;
  }
  return std::ferror(file) == 0;
}

bool write_and_close(File file, std::string_view bytes) {
  // Some file systems tell of a full disk only at the close.
  return file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
         std::fclose(file.release()) == 0;
}

std::uint64_t random_number() {
  try {
    std::random_device source;
    return std::uniform_int_distribution<std::uint64_t>()(source);
  } catch (const std::runtime_error&) {
    return std::mt19937_64(std::chrono::system_clock::now().time_since_epoch().count() ^ process_id())();
  }
}

std::string random_name() { return fmt::format("{:016x}", random_number()); }

}  // namespace pyker::system
