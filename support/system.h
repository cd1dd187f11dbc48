// All that the runtime asks of the operating system.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

namespace pyker::system {

/// The value of an environment variable; empty if it is not set.
std::string environment(const char* name);

/// Finds a function of the OpenCL API, opening the ICD loader at first use. Null if there is none.
void* opencl_function(const char* name);

/// Finds a function in the first of these shared libraries that opens. Null if there is none.
void* library_function(std::initializer_list<const char*> libraries, const char* name);

/// Whether this process was forked from one that had opened the loader. The driver's threads are gone then.
bool is_forked_child();

std::int64_t process_id();

/// The cores that this thread may run on.
std::int64_t usable_cores();
std::int64_t physical_memory();

void close_descriptor(int descriptor);

/// From this size, memory is worth backing with huge pages, as NumPy's is.
inline constexpr std::int64_t kHugePageThreshold = std::int64_t{4} << 20;

/// A hint, for memory that has not been touched yet.
void prefer_huge_pages(void* memory, std::int64_t bytes);

/// Zeroes memory from the heap. Where the system can, it takes the pages back, and gives zeroed ones at first
/// use.
void zero_lazily(void* memory, std::int64_t bytes);

/// The user's folder for caches; empty if there is none.
std::string cache_home();

}  // namespace pyker::system
