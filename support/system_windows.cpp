// The system*.h headers on Windows.
#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>
// These need windows.h first.
#include <aclapi.h>
#include <fcntl.h>
#include <io.h>
#include <sddl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <clocale>

#include "support/system.h"
#include "support/system_files.h"
#include "support/system_process.h"

// Only with this library does a path's `string()` give UTF-8.
#ifndef __GLIBCXX__
#error "On Windows, pyker needs MinGW-w64 with libstdc++"
#endif

namespace pyker::system {
namespace {

namespace fs = std::filesystem;

/// What the system has allocated for a result.
using Allocation = std::unique_ptr<void, decltype(&LocalFree)>;
using Handle = std::unique_ptr<void, decltype(&CloseHandle)>;

constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
constexpr DWORD kLongestPath = 32768;

std::wstring widen(std::string_view text) {
  const auto size = static_cast<int>(text.size());
  std::wstring wide(text.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

std::string narrow(std::wstring_view wide) {
  const auto size = static_cast<int>(wide.size());
  std::string text(3 * wide.size(), '\0');
  text.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), size, text.data(), 3 * size, nullptr, nullptr));
  return text;
}

[[noreturn]] void fail() {
  throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
}

HANDLE handle_of(const File& file) { return reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(file.get()))); }

File stream_of(HANDLE handle, const char* mode) {
  if (handle == INVALID_HANDLE_VALUE) return nullptr;
  const int descriptor = _open_osfhandle(reinterpret_cast<std::intptr_t>(handle), _O_BINARY | _O_NOINHERIT);
  if (descriptor < 0) {
    CloseHandle(handle);
    return nullptr;
  }
  File file(_fdopen(descriptor, mode));
  if (!file) _close(descriptor);
  return file;
}

/// Null if it cannot be learnt.
PSID this_user() {
  static struct {
    TOKEN_USER token;
    BYTE room[SECURITY_MAX_SID_SIZE];
  } user;
  static const bool is_known = [] {
    HANDLE token = nullptr;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) return false;
    const Handle closer(token, CloseHandle);
    DWORD size = 0;
    return GetTokenInformation(token, TokenUser, &user, sizeof user, &size) != 0;
  }();
  return is_known ? user.token.User.Sid : nullptr;
}

/// Makes this user the owner, with all rights, and lets no other rights be inherited. Null if it cannot.
Allocation private_rights() {
  wchar_t* name = nullptr;
  void* rights = nullptr;
  if (this_user() != nullptr && ConvertSidToStringSidW(this_user(), &name)) {
    const std::wstring user = name;
    LocalFree(name);
    const std::wstring text = L"O:" + user + L"D:P(A;OICI;FA;;;" + user + L")";
    ConvertStringSecurityDescriptorToSecurityDescriptorW(text.c_str(), SDDL_REVISION_1, &rights, nullptr);
  }
  return {rights, LocalFree};
}

/// This user, or one that could act as this user anyway.
bool is_trusted(PSID user) {
  return (this_user() != nullptr && EqualSid(user, this_user())) || IsWellKnownSid(user, WinLocalSystemSid) ||
         IsWellKnownSid(user, WinBuiltinAdministratorsSid);
}

bool is_private(HANDLE file) {
  PSID owner = nullptr;
  PACL list = nullptr;
  void* rights = nullptr;
  if (GetSecurityInfo(file, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &owner,
                      nullptr, &list, nullptr, &rights) != ERROR_SUCCESS) {
    return false;
  }
  const Allocation freer(rights, LocalFree);
  // Without a list, everyone may do anything.
  if (owner == nullptr || !is_trusted(owner) || list == nullptr) return false;
  constexpr ACCESS_MASK kChanges =
      FILE_WRITE_DATA | FILE_APPEND_DATA | WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
  for (DWORD index = 0; index < list->AceCount; ++index) {
    void* found = nullptr;
    if (!GetAce(list, index, &found)) return false;
    auto* rule = static_cast<ACCESS_ALLOWED_ACE*>(found);
    if (rule->Header.AceType == ACCESS_DENIED_ACE_TYPE) continue;
    if (rule->Header.AceType != ACCESS_ALLOWED_ACE_TYPE) return false;
    if ((rule->Mask & kChanges) != 0 && !is_trusted(&rule->SidStart)) return false;
  }
  return true;
}

/// A file for a program's stream. Unlike a pipe it never fills, so neither side waits for the other.
File inheritable_file() {
  SECURITY_ATTRIBUTES attributes{sizeof attributes, nullptr, TRUE};
  const fs::path path = fs::temp_directory_path() / ("pyker-" + random_name());
  File file = stream_of(CreateFileW(path.c_str(), GENERIC_READ | GENERIC_WRITE, 0, &attributes, CREATE_NEW,
                                    FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, nullptr),
                        "w+b");
  if (!file) fail();
  return file;
}

std::string contents_of(const File& file) {
  std::string text;
  if (std::fseek(file.get(), 0, SEEK_SET) != 0 || !read_rest(file.get(), text)) fail();
  return text;
}

/// As the C library splits a command line: backslashes are special only before a quote.
std::wstring as_one_word(std::wstring_view word) {
  std::wstring text = L"\"";
  std::size_t backslashes = 0;
  for (const wchar_t letter : word) {
    if (letter == L'"') text.append(backslashes + 1, L'\\');
    backslashes = letter == L'\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, L'\\') + L'"';
}

/// Returns the exit code. The program inherits these handles and no others.
DWORD run_to_end(const fs::path& program, std::wstring command, std::array<HANDLE, 3> streams) {
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<std::byte> room(size);
  STARTUPINFOEXW start{{.cb = sizeof start,
                        .dwFlags = STARTF_USESTDHANDLES,
                        .hStdInput = streams[0],
                        .hStdOutput = streams[1],
                        .hStdError = streams[2]},
                       reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(room.data())};
  if (!InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size)) fail();
  const std::unique_ptr<_PROC_THREAD_ATTRIBUTE_LIST, decltype(&DeleteProcThreadAttributeList)> deleter(
      start.lpAttributeList, DeleteProcThreadAttributeList);
  PROCESS_INFORMATION child{};
  if (!UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, streams.data(),
                                 sizeof streams, nullptr, nullptr) ||
      !CreateProcessW(program.c_str(), command.data(), nullptr, nullptr, TRUE,
                      EXTENDED_STARTUPINFO_PRESENT | CREATE_NO_WINDOW, nullptr, nullptr, &start.StartupInfo,
                      &child)) {
    fail();
  }
  CloseHandle(child.hThread);
  const Handle process(child.hProcess, CloseHandle);
  DWORD code = 0;
  if (WaitForSingleObject(process.get(), INFINITE) != WAIT_OBJECT_0 ||
      !GetExitCodeProcess(process.get(), &code))
    fail();
  return code;
}

HMODULE module_of_this_code(DWORD flags) {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | flags,
                     reinterpret_cast<const wchar_t*>(&module_of_this_code), &module);
  return module;
}

struct UsersLocale {
  int is_per_thread;
  std::string numbers;
};

}  // namespace

// system.h

std::string environment(const char* name) {
  // Not getenv, whose copy is in the legacy code page and misses what another C library has set.
  const std::wstring wide_name = widen(name);
  std::wstring value(GetEnvironmentVariableW(wide_name.c_str(), nullptr, 0), L'\0');
  const DWORD size =
      GetEnvironmentVariableW(wide_name.c_str(), value.data(), static_cast<DWORD>(value.size()));
  return size < value.size() ? narrow(value.substr(0, size)) : "";
}

void* opencl_function(const char* name) { return library_function({"OpenCL.dll"}, name); }

void* library_function(std::initializer_list<const char*> libraries, const char* name) {
  for (const char* file : libraries) {
    if (!std::string_view(file).ends_with(".dll")) continue;
    // Neither the working folder nor PATH is searched.
    if (HMODULE library = LoadLibraryExW(widen(file).c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS))
      return reinterpret_cast<void*>(GetProcAddress(library, name));
  }
  return nullptr;
}

void close_descriptor(int descriptor) { _close(descriptor); }

bool is_forked_child() { return false; }

std::int64_t process_id() { return GetCurrentProcessId(); }

std::int64_t usable_cores() {
  DWORD_PTR allowed = 0;
  DWORD_PTR present = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
  // The masks tell only of one group of 64 processors.
  return allowed == present ? GetActiveProcessorCount(ALL_PROCESSOR_GROUPS) : std::popcount(allowed);
}

std::int64_t physical_memory() {
  MEMORYSTATUSEX status{.dwLength = sizeof status};
  GlobalMemoryStatusEx(&status);
  return static_cast<std::int64_t>(status.ullTotalPhys);
}

// Large pages need a privilege here.
void prefer_huge_pages(void* /*memory*/, std::int64_t /*bytes*/) {}

void zero_lazily(void* memory, std::int64_t bytes) { ZeroMemory(memory, bytes); }

std::string cache_home() { return environment("LOCALAPPDATA"); }

// system_files.h

File open_to_read(const fs::path& path) { return File(_wfopen(path.c_str(), L"rbN")); }

File open_to_write(const fs::path& path) { return File(_wfopen(path.c_str(), L"wbN")); }

File open_if_private(const fs::path& path) {
  File file = stream_of(CreateFileW(path.c_str(), GENERIC_READ, kShareAll, nullptr, OPEN_EXISTING,
                                    FILE_FLAG_OPEN_REPARSE_POINT, nullptr),
                        "rb");
  BY_HANDLE_FILE_INFORMATION facts{};
  const bool is_plain = file && GetFileInformationByHandle(handle_of(file), &facts) &&
                        (facts.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0;
  return is_plain && is_private(handle_of(file)) ? std::move(file) : nullptr;
}

File create_private_file(const fs::path& path, std::size_t /*bytes*/) {
  const Allocation rights = private_rights();
  if (!rights) return nullptr;
  SECURITY_ATTRIBUTES attributes{sizeof attributes, rights.get(), FALSE};
  return stream_of(CreateFileW(path.c_str(), GENERIC_WRITE, 0, &attributes, CREATE_NEW,
                               FILE_FLAG_OPEN_REPARSE_POINT, nullptr),
                   "wb");
}

bool create_private_folder(const fs::path& path) {
  const Allocation rights = private_rights();
  SECURITY_ATTRIBUTES attributes{sizeof attributes, rights.get(), FALSE};
  return rights && CreateDirectoryW(path.c_str(), &attributes);
}

bool exchange(const fs::path& /*first*/, const fs::path& /*second*/) { return false; }

// A folder cannot be locked, so this is a mutex that is named after it. The system frees that of a dead
// process.
FolderLock::FolderLock(const fs::path& folder) {
  std::wstring path = fs::path(folder).make_preferred();
  CharLowerW(path.data());
  const std::wstring name = L"pyker-folder-" + std::to_wstring(std::hash<std::wstring>()(path));
  HANDLE mutex = CreateMutexW(nullptr, FALSE, name.c_str());
  if (mutex != nullptr) WaitForSingleObject(mutex, INFINITE);
  handle_ = reinterpret_cast<std::intptr_t>(mutex);
}

FolderLock::~FolderLock() {
  if (const Handle mutex{reinterpret_cast<HANDLE>(handle_), CloseHandle}) ReleaseMutex(mutex.get());
}

// system_process.h

ProgramResult run_program(const fs::path& program, const std::vector<std::string>& arguments,
                          std::string_view input) {
  const File in = inheritable_file();
  const File out = inheritable_file();
  const File err = inheritable_file();
  if (std::fwrite(input.data(), 1, input.size(), in.get()) != input.size() || std::fflush(in.get()) != 0 ||
      _lseek(_fileno(in.get()), 0, SEEK_SET) != 0) {
    fail();
  }
  std::wstring command = as_one_word(program.native());
  for (const std::string& argument : arguments) command += L' ' + as_one_word(widen(argument));
  const DWORD code = run_to_end(program, command, {handle_of(in), handle_of(out), handle_of(err)});
  // The loader's failures are a status, as they are elsewhere.
  const bool has_crashed = code >= 0xC0000000 && code != STATUS_DLL_NOT_FOUND;
  return {has_crashed ? static_cast<std::uint32_t>(code) : 0, has_crashed ? 0 : static_cast<int>(code),
          contents_of(out), contents_of(err)};
}

fs::path program_beside_this_code(const std::string& name) {
  std::wstring self(kLongestPath, L'\0');
  self.resize(GetModuleFileNameW(module_of_this_code(GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT),
                                 self.data(), kLongestPath));
  const fs::path path = fs::path(self).replace_filename(name + ".exe");
  std::error_code ignored;
  return path.has_parent_path() && fs::exists(path, ignored) ? path : fs::path();
}

void keep_this_code_loaded() { module_of_this_code(GET_MODULE_HANDLE_EX_FLAG_PIN); }

bool thread_sees_exit() { return false; }

void call_in_each_forked_child(void (* /*function*/)()) {}

// Unlike a thread's slot, a fibre's can have a destructor.
ThreadSlot::ThreadSlot(void (*destroy)(void*)) : key_(FlsAlloc(destroy)) {}

void* ThreadSlot::get() const { return FlsGetValue(static_cast<DWORD>(key_)); }

bool ThreadSlot::set(void* value) const { return FlsSetValue(static_cast<DWORD>(key_), value) != 0; }

PlainLocale::PlainLocale() : users_(nullptr) {
  const std::string numbers = std::setlocale(LC_NUMERIC, nullptr);
  // With the old msvcrt.dll, a change is one for all threads, so none is made without need.
  if (numbers == "C") return;
  users_ = new UsersLocale{_configthreadlocale(_ENABLE_PER_THREAD_LOCALE), numbers};
  std::setlocale(LC_NUMERIC, "C");
}

PlainLocale::~PlainLocale() {
  const std::unique_ptr<UsersLocale> users(static_cast<UsersLocale*>(users_));
  if (!users) return;
  std::setlocale(LC_NUMERIC, users->numbers.c_str());
  if (users->is_per_thread > 0) _configthreadlocale(users->is_per_thread);
}

}  // namespace pyker::system

#endif
