#include "base/draft.hpp"

#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <list>

#include "base/error.hpp"

namespace mpiemu {
namespace {

std::list<const Draft*>& open_drafts() {
  static std::list<const Draft*> drafts;
  return drafts;
}

}  // namespace

Draft::Draft(const std::string& target) : owner_(getpid()) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  target_ = fs::exists(target, ignored) ? fs::canonical(target) : fs::absolute(target);
  content_ = path_ = fmt::format("{}.{}.part", target_, owner_);
  open_drafts().push_back(this);
}

Draft::~Draft() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  open_drafts().remove(this);
}

std::string Draft::enclose() {
  if (mkdir(path_.c_str(), S_IRWXU) != 0) throw Error("cannot write {}: {}", target_, std::strerror(errno));
  return content_ = path_ / std::filesystem::path(target_).filename();
}

void Draft::publish() const {
  if (struct stat old{}; stat(target_.c_str(), &old) == 0) {
    std::ignore = chown(content_.c_str(), old.st_uid, old.st_gid);  // only some may
    chmod(content_.c_str(), old.st_mode & ALLPERMS);
  }
  if (std::rename(content_.c_str(), target_.c_str()) != 0)
    throw Error("cannot write {}: {}", target_, std::strerror(errno));
}

// Walking a folder here would allocate.
void Draft::remove_all() {
  for (const Draft* draft : open_drafts()) {
    std::array<char*, 4> words = {const_cast<char*>("rm"), const_cast<char*>("-rf"),
                                  const_cast<char*>(draft->path_.c_str())};
    pid_t child = 0;
    char** const no_variables = &words.back();
    if (draft->owner_ == getpid() && posix_spawn(&child, "/bin/rm", nullptr, nullptr, words.data(), no_variables) == 0)
      waitpid(child, nullptr, 0);
  }
}

bool is_written_in_place(const std::string& path) {
  std::error_code ignored;
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/") ||
         std::filesystem::is_other(path, ignored);
}

}  // namespace mpiemu
