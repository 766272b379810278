// A rank that changes its environment gets a list of its own. What it reads there decides its bursts.

#include <sys/auxv.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "host/fiber/rank_process.hpp"
#include "host/preload/process_rank.hpp"

using namespace mpiemu::host::fiber;

namespace {

// `entry` is NAME=VALUE, or null to remove the name.
int change(std::string_view name, char* entry) {
  if (name.empty() || name.find('=') != std::string_view::npos) {
    errno = EINVAL;
    return -1;
  }
  std::vector<char*> entries;
  for (char** each = environ; each != nullptr && *each != nullptr; ++each) {
    const std::string_view text = *each;
    if (text.substr(0, text.find('=')) != name) entries.push_back(*each);
  }
  if (entry != nullptr) entries.push_back(entry);
  entries.push_back(nullptr);
  environ = (running->hidden().environment = std::move(entries)).data();
  return 0;
}

}  // namespace

extern "C" {

// It is called before the loader can look for the C library's.
char* getenv(const char* name) noexcept {
  if (mpiemu::port::Port* const port = computing_port(); port != nullptr && port->identity().lists_inputs)
    port->used_input(mpiemu::port::UsedInput::Kind::variable, name);
  const std::size_t length = std::strlen(name);
  for (char** each = environ; each != nullptr && *each != nullptr; ++each) {
    if (std::strncmp(*each, name, length) == 0 && (*each)[length] == '=') return *each + length + 1;
  }
  return nullptr;
}

char* secure_getenv(const char* name) noexcept { return getauxval(AT_SECURE) != 0 ? nullptr : getenv(name); }

int setenv(const char* name, const char* value, int replace) noexcept {
  if (running == nullptr) return MPIEMU_REAL(setenv)(name, value, replace);
  if (replace == 0 && getenv(name) != nullptr) return 0;
  // Never freed, as in the C library: the program may still point into it.
  return change(name, strdup((std::string(name) + '=' + value).c_str()));
}

int unsetenv(const char* name) noexcept {
  return running == nullptr ? MPIEMU_REAL(unsetenv)(name) : change(name, nullptr);
}

int putenv(char* entry) noexcept {
  if (running == nullptr) return MPIEMU_REAL(putenv)(entry);
  const std::size_t length = std::strcspn(entry, "=");
  return change({entry, length}, entry[length] == '=' ? entry : nullptr);
}

int clearenv() noexcept {
  if (running == nullptr) return MPIEMU_REAL(clearenv)();
  environ = nullptr;
  return 0;
}
}
