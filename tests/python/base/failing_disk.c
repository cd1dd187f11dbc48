/* Preloaded, it lets half of each draft of the cache reach the disk. Then the disk is full, or with
 * DISK_FAULT=kill the process dies. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is_draft(FILE* file) {
  char link[64];
  char path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", fileno(file));
  return readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".bin.") != NULL;
}

size_t fwrite(const void* items, size_t size, size_t count, FILE* file) {
  typedef size_t (*Write)(const void*, size_t, size_t, FILE*);
  const Write next = (Write)dlsym(RTLD_NEXT, "fwrite");
  if (!is_draft(file)) return next(items, size, count, file);

  const size_t half = next(items, size, count / 2, file);
  fflush(file);
  if (strcmp(getenv("DISK_FAULT"), "kill") == 0) raise(SIGKILL);
  const int full = open("/dev/full", O_WRONLY);
  dup2(full, fileno(file));
  close(full);
  return half + next((const char*)items + half * size, size, count - half, file);
}
