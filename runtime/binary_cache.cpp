#include "runtime/binary_cache.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <utility>
#include <vector>

#include "runtime/device.h"
#include "runtime/system.h"

namespace pyker::runtime {
namespace {

namespace fs = std::filesystem;

// An entry is this line, the checksum of its key and binary, then the binary.
constexpr std::string_view kHeader = "pyker binary 1\n";
constexpr std::size_t kKeyLength = 32;
constexpr std::string_view kEntrySuffix = ".bin";

std::string hash(std::string_view bytes) {
  const XXH128_hash_t value = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", value.high64, value.low64);
}

bool write_atomically(const fs::path& path, std::string_view bytes) {
  static std::atomic<int> serial{0};
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  const fs::path draft = fmt::format("{}.{}-{}.tmp", path.string(), system::process_id(), serial++);
  std::ofstream file(draft, std::ios::binary);
  file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  file.close();
  if (file) fs::rename(draft, path, error);
  if (file && !error) return true;
  fs::remove(draft, error);
  return false;
}

/// The folder may be one that the user keeps other things in.
bool is_ours(const std::string& name) {
  if (name.find_first_not_of("0123456789abcdef") != kKeyLength) return false;
  const std::string_view rest = std::string_view(name).substr(kKeyLength);
  return rest == kEntrySuffix || rest == ".failed.cl" || (rest.starts_with('.') && rest.ends_with(".tmp"));
}

std::vector<fs::path> files_in(const std::string& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    if (is_ours(it->path().filename().string())) files.push_back(it->path());
  }
  return files;
}

BinaryCache::Usage usage_of(const fs::path& file) {
  std::error_code error;
  const auto bytes = static_cast<std::int64_t>(fs::file_size(file, error));
  if (error) return {};
  return {file.extension() == kEntrySuffix ? 1 : 0, bytes};
}

}  // namespace

std::string cache_key(std::initializer_list<std::string_view> parts) {
  std::string hashes = PYKER_VERSION;
  for (const std::string_view part : parts) hashes += hash(part);
  return hash(hashes);
}

std::string note_key(const Device& device, std::string_view topic) {
  return cache_key({topic, device.platform, device.name, device.driver, std::to_string(device.compute_units),
                    device.shares_host_memory ? "shared" : "apart"});
}

std::string cache_folder() {
  if (std::string folder = system::environment("PYKER_CACHE_DIR"); !folder.empty()) return folder;
  const std::string home = system::cache_home();
  return home.empty() ? home : home + "/pyker";
}

BinaryCache::BinaryCache(std::string folder) : folder_(std::move(folder)) {}

std::optional<std::string> BinaryCache::load(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  const fs::path path = fs::path(folder_) / (key + std::string(kEntrySuffix));
  constexpr std::size_t kPrefix = kHeader.size() + kKeyLength;
  constexpr std::size_t kLargestEntry = std::size_t{1} << 30;
  const auto size = static_cast<std::size_t>(usage_of(path).bytes);
  if (size <= kPrefix || size > kLargestEntry) return std::nullopt;

  std::string entry(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(entry.data(), static_cast<std::streamsize>(size))) return std::nullopt;
  std::string binary = entry.substr(kPrefix);
  if (!entry.starts_with(std::string(kHeader) + cache_key({key, binary}))) return std::nullopt;
  return binary;
}

void BinaryCache::store(const std::string& key, std::string_view binary) const {
  if (folder_.empty()) return;
  std::string entry = std::string(kHeader) + cache_key({key, binary});
  entry += binary;
  write_atomically(fs::path(folder_) / (key + std::string(kEntrySuffix)), entry);
}

std::string BinaryCache::keep_source(const std::string& key, std::string_view source) const {
  std::error_code error;
  for (const fs::path& folder : {fs::path(folder_), fs::temp_directory_path(error)}) {
    const fs::path path = folder / (key + ".failed.cl");
    if (!folder.empty() && write_atomically(path, source)) return path.string();
  }
  return "";
}

BinaryCache::Usage BinaryCache::usage() const {
  Usage total;
  for (const fs::path& file : files_in(folder_)) {
    const Usage one = usage_of(file);
    total = {total.entries + one.entries, total.bytes + one.bytes};
  }
  return total;
}

BinaryCache::Usage BinaryCache::clear() const {
  Usage removed;
  for (const fs::path& file : files_in(folder_)) {
    const Usage one = usage_of(file);
    std::error_code error;
    if (fs::remove(file, error)) removed = {removed.entries + one.entries, removed.bytes + one.bytes};
  }
  return removed;
}

}  // namespace pyker::runtime
