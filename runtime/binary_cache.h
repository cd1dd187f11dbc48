// The disk cache of built programs. Any fault in it is a miss, never an error.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace pyker::runtime {

struct Device;

/// A 128-bit hash of the parts and of pyker's version, as 32 hexadecimal digits.
std::string cache_key(std::initializer_list<std::string_view> parts);

/// What has been measured on a device, and kept in the cache. Empty if there is nothing.
std::string load_measurement(const Device& device, std::string_view topic);
void store_measurement(const Device& device, std::string_view topic, std::string_view value);

/// PYKER_CACHE_DIR, or else "pyker" in the user's cache folder. Empty if there is neither.
std::string cache_folder();

/// PYKER_CACHE_SIZE in bytes, or else the default. Throws std::invalid_argument if it is not a size.
std::int64_t cache_limit();

class BinaryCache {
 public:
  struct Usage {
    std::int64_t entries = 0;
    std::int64_t bytes = 0;
  };

  explicit BinaryCache(std::string folder = cache_folder(), std::int64_t limit = cache_limit());

  const std::string& folder() const { return folder_; }
  std::int64_t limit() const { return limit_; }

  /// Only a binary whose checksum is right, and that no other user can have written: it is code.
  std::optional<std::string> load(const std::string& key) const;
  /// Other processes see the whole entry or none of it. Now and then, this makes room too.
  void store(const std::string& key, std::string_view binary) const;

  /// Keeps a source that a driver refused, here or among the temporary files. Returns its path, or "".
  std::string keep_source(std::string_view source) const;

  Usage usage() const;
  /// Removes the cache's own files and no others. Returns what was removed.
  Usage clear() const;

 private:
  /// Returns the path, or "".
  std::string write(const std::string& name, std::string_view bytes) const;

  std::string folder_;
  std::int64_t limit_;
};

}  // namespace pyker::runtime
