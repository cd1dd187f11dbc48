#include "runtime/binary_cache.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <stdexcept>
#include <utility>
#include <vector>

#include "runtime/device.h"
#include "support/system.h"
#include "support/system_files.h"

namespace pyker::runtime {
namespace {

namespace fs = std::filesystem;

// An entry is this line, the checksum of its key and binary, then the binary.
constexpr std::string_view kHeader = "pyker binary 1\n";
constexpr std::size_t kKeyLength = 32;
constexpr std::string_view kEntrySuffix = ".bin";
constexpr std::string_view kSourceSuffix = ".failed.cl";
constexpr std::string_view kTemporarySuffix = ".tmp";
constexpr std::size_t kLargestEntry = std::size_t{1} << 30;
constexpr std::int64_t kDefaultLimit = std::int64_t{512} << 20;
/// The least room that a file takes on a disk.
constexpr std::int64_t kBlock = 4096;
/// By then its writer has died. If it has not, it loses only that entry.
constexpr std::chrono::hours kLifeOfTemporary{1};
/// An entry's time is that of its last use, to within this. So most loads write nothing.
constexpr std::chrono::minutes kUseResolution{10};

std::string hash(std::string_view bytes) {
  const XXH128_hash_t value = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", value.high64, value.low64);
}

void create_private_folders(const fs::path& folder) {
  if (std::error_code ignored; !folder.has_relative_path() || fs::exists(folder, ignored)) return;
  create_private_folders(folder.parent_path());
  system::create_private_folder(folder);
}

bool write_atomically(const fs::path& path, std::string_view bytes) {
  create_private_folders(path.parent_path());
  const fs::path temporary =
      fs::path(path).concat(fmt::format(".{}{}", system::random_name(), kTemporarySuffix));
  system::File file = system::create_private_file(temporary, bytes.size());
  if (!file) return false;
  std::error_code error;
  const bool is_written = system::write_and_close(std::move(file), bytes);
  if (is_written) fs::rename(temporary, path, error);
  if (is_written && !error) return true;
  fs::remove(temporary, error);
  return false;
}

void mark_as_used(const fs::path& path) {
  std::error_code ignored;
  const fs::file_time_type now = fs::file_time_type::clock::now();
  if (fs::last_write_time(path, ignored) < now - kUseResolution) fs::last_write_time(path, now, ignored);
}

/// The folder may be one that the user keeps other things in.
bool is_ours(std::string_view name) {
  if (name.find_first_not_of("0123456789abcdef") != kKeyLength) return false;
  name.remove_prefix(kKeyLength);
  for (const std::string_view suffix : {kEntrySuffix, kSourceSuffix}) {
    if (name.starts_with(suffix)) return name == suffix || name.ends_with(kTemporarySuffix);
  }
  return false;
}

struct CachedFile {
  fs::path path;
  std::int64_t bytes;
  fs::file_time_type last_use;

  std::int64_t room() const { return std::max(bytes, kBlock); }
  void add_to(BinaryCache::Usage& usage) const {
    usage.entries += path.extension() == kEntrySuffix ? 1 : 0;
    usage.bytes += bytes;
  }
};

std::vector<CachedFile> files_in(const std::string& folder) {
  std::vector<CachedFile> files;
  std::error_code error;
  for (fs::directory_iterator it(system::path_of(folder), error), end; !error && it != end;
       it.increment(error)) {
    // Unlike `string`, this cannot fail on Windows for a name that is not Unicode.
    const fs::path::string_type name = it->path().filename().native();
    if (!std::ranges::all_of(name, [](auto letter) { return letter > 0 && letter < 127; }) ||
        !is_ours(std::string(name.begin(), name.end()))) {
      continue;
    }
    std::error_code gone;
    const auto bytes = static_cast<std::int64_t>(it->file_size(gone));
    if (!gone) files.push_back({it->path(), bytes, it->last_write_time(gone)});
  }
  return files;
}

// Processes share no count, so each store evicts by chance: on average once for each 32nd of the limit that
// is written. That leaves a quarter free, and the odds of filling it before the next time are e^-8.
std::int64_t room_after_eviction(std::int64_t limit) { return limit / 4 * 3; }

bool is_time_to_evict(std::int64_t room_taken, std::int64_t limit) {
  return static_cast<std::int64_t>(system::random_number() % (limit / 32 + 1)) < room_taken;
}

/// Removes stale temporary files, and what has been unused for longest. Others may be doing the same.
void evict(const std::string& folder, std::int64_t room, const fs::path& newest) {
  std::vector<CachedFile> files = files_in(folder);
  std::ranges::sort(files, {}, &CachedFile::last_use);
  for (const CachedFile& file : files) room -= file.room();
  const fs::file_time_type long_ago = fs::file_time_type::clock::now() - kLifeOfTemporary;
  for (const CachedFile& file : files) {
    const bool is_stale = file.path.extension() == kTemporarySuffix && file.last_use < long_ago;
    if (!is_stale && (room >= 0 || file.path == newest)) continue;
    // One that cannot be removed counts as gone, or it would push out all the newer ones.
    std::error_code ignored;
    fs::remove(file.path, ignored);
    room += file.room();
  }
}

/// A number and a unit, as in "4096", "500M" or "1.5 GiB".
std::optional<std::int64_t> parse_size(std::string text) {
  for (char& letter : text) {
    if (letter >= 'a' && letter <= 'z') letter += 'A' - 'a';
  }
  const std::size_t end = std::min(text.find_first_not_of("0123456789."), text.size());
  std::string digits = text.substr(0, end);
  double scale = 1;
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    scale = std::pow(10.0, static_cast<double>(digits.size() - point));
  }
  std::uint64_t number = 0;
  const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || *stop != '\0') return std::nullopt;

  const std::string unit = text.substr(std::min(text.find_first_not_of(' ', end), text.size()));
  double bytes = static_cast<double>(number) / scale;
  for (const std::string prefix : {"", "K", "M", "G", "T"}) {
    if (unit == prefix || unit == prefix + "B" || (!prefix.empty() && unit == prefix + "IB"))
      return static_cast<std::int64_t>(std::min(bytes, 0x1p60));
    bytes *= 1024;
  }
  return std::nullopt;
}

std::string measurement_key(const Device& device, std::string_view topic) {
  return cache_key({topic, device.platform, device.name, device.driver, std::to_string(device.compute_units),
                    device.shares_host_memory ? "shared" : "apart"});
}

}  // namespace

std::string cache_key(std::initializer_list<std::string_view> parts) {
  std::string hashes = PYKER_VERSION;
  for (const std::string_view part : parts) hashes += hash(part);
  return hash(hashes);
}

std::string load_measurement(const Device& device, std::string_view topic) {
  return BinaryCache().load(measurement_key(device, topic)).value_or("");
}

void store_measurement(const Device& device, std::string_view topic, std::string_view value) {
  BinaryCache().store(measurement_key(device, topic), value);
}

std::string cache_folder() {
  std::string folder = system::environment("PYKER_CACHE_DIR");
  // A job's script may pass it on as written, and a folder called ~ is dangerous to remove.
  if (folder == "~" || folder.starts_with("~/")) {
    const std::string home = system::environment("HOME");
    return home.empty() ? home : home + folder.substr(1);
  }
  if (!folder.empty()) return folder;
  const std::string home = system::cache_home();
  return home.empty() ? home : (system::path_of(home) / "pyker").string();
}

std::int64_t cache_limit() {
  static const std::int64_t limit = [] {
    const std::string text = system::environment("PYKER_CACHE_SIZE");
    if (text.empty()) return kDefaultLimit;
    if (const std::optional<std::int64_t> size = parse_size(text)) return *size;
    throw std::invalid_argument(
        fmt::format("PYKER_CACHE_SIZE must be a size such as 500M or 2G, or 0, not '{}'", text));
  }();
  return limit;
}

BinaryCache::BinaryCache(std::string folder, std::int64_t limit)
    : folder_(std::move(folder)), limit_(limit) {}

std::optional<std::string> BinaryCache::load(const std::string& key) const {
  if (folder_.empty()) return std::nullopt;
  const fs::path path = system::path_of(folder_) / (key + std::string(kEntrySuffix));
  constexpr std::size_t kPrefix = kHeader.size() + kKeyLength;
  std::string entry;
  if (const system::File file = system::open_if_private(path);
      !file || !system::read_rest(file.get(), entry, kLargestEntry) || entry.size() <= kPrefix) {
    return std::nullopt;
  }
  std::string binary = entry.substr(kPrefix);
  if (!entry.starts_with(std::string(kHeader) + cache_key({key, binary}))) return std::nullopt;
  mark_as_used(path);
  return binary;
}

void BinaryCache::store(const std::string& key, std::string_view binary) const {
  std::string entry = std::string(kHeader) + cache_key({key, binary});
  entry += binary;
  write(key + std::string(kEntrySuffix), entry);
}

std::string BinaryCache::keep_source(std::string_view source) const {
  const std::string name = cache_key({source}) + std::string(kSourceSuffix);
  if (std::string path = write(name, source); !path.empty()) return path;
  std::error_code error;
  const fs::path path = fs::temp_directory_path(error) / name;
  return !error && write_atomically(path, source) ? path.string() : "";
}

std::string BinaryCache::write(const std::string& name, std::string_view bytes) const {
  const std::int64_t room = std::max(static_cast<std::int64_t>(bytes.size()), kBlock);
  if (folder_.empty() || room > room_after_eviction(limit_)) return "";
  const fs::path path = system::path_of(folder_) / name;
  const bool is_written = write_atomically(path, bytes);
  if (is_time_to_evict(room, limit_)) evict(folder_, room_after_eviction(limit_), path);
  return is_written ? path.string() : "";
}

BinaryCache::Usage BinaryCache::usage() const {
  Usage total;
  for (const CachedFile& file : files_in(folder_)) file.add_to(total);
  return total;
}

BinaryCache::Usage BinaryCache::clear() const {
  Usage removed;
  for (const CachedFile& file : files_in(folder_)) {
    if (std::error_code ignored; fs::remove(file.path, ignored)) file.add_to(removed);
  }
  return removed;
}

}  // namespace pyker::runtime
