#include "study/sweep/state_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace mpiemu::study {

namespace fs = std::filesystem;

StateFolder::StateFolder(std::string path, const std::string& study) : path_(std::move(path)) {
  // Another sweep may be removing it.
  constexpr int most_tries = 20;
  for (int tries = 0; !in_use_ || !in_use_->has_file(); ++tries) {
    std::error_code error;
    fs::create_directories(path_, error);
    if (tries == most_tries)
      throw Error("cannot write in {}: {}", path_, error ? error.message() : std::strerror(EACCES));
    in_use_.emplace(path_ + "/in-use.lock", FileLock::Mode::shared);
  }
  const std::string file = path_ + "/study.txt";
  const FileLock marking(path_ + "/study.lock", FileLock::Mode::exclusive);
  if (!fs::exists(file)) write_file(file, study);
  mark_ = read_text_file(file);
}

fs::file_time_type StateFolder::now() const {
  const std::string file = path_ + "/in-use.lock";
  utimensat(AT_FDCWD, file.c_str(), nullptr, 0);
  return fs::last_write_time(file);
}

std::multimap<std::string, StateFolder::Record> StateFolder::records(const std::string& prefix) const {
  std::multimap<std::string, Record> all;
  const fs::path start = fs::path(path_) / prefix;
  std::error_code none_yet;
  for (const fs::path& file : fs::directory_iterator(start.parent_path(), none_yet)) {
    const std::string name = file.stem();
    const std::string content = fs::path(file).replace_extension(".txt");
    if (!name.starts_with(start.filename().string()) || file.extension() != ".facts" || !fs::exists(content)) continue;
    try {
      all.emplace(name.substr(0, name.rfind('-')), Record{nlohmann::json::parse(read_text_file(file)), content});
    } catch (const nlohmann::json::exception&) {
      throw Error("{} is damaged; remove it", file.string());
    }
  }
  return all;
}

std::string StateFolder::keep(const std::string& subject, const compute::Origin& facts,
                              const std::string& content) const {
  const std::string text = nlohmann::json(facts).dump(0, ' ', false, nlohmann::json::error_handler_t::replace);
  const std::string stem = fmt::format("{}/{}-{}", path_, subject, checksum_of(text));
  fs::create_directories(fs::path(stem).parent_path());
  write_file(stem + ".txt", content);
  write_file(stem + ".facts", text);
  return stem + ".txt";
}

// The lock goes last, so that nobody begins to use what is half removed.
void StateFolder::remove() {
  if (!in_use_->try_exclusive()) return;
  std::error_code ignored;
  for (const fs::path& file : fs::directory_iterator(path_)) {
    if (file.filename() != "in-use.lock") fs::remove_all(file, ignored);
  }
  fs::remove(path_ + "/in-use.lock", ignored);
  in_use_.reset();
  fs::remove(path_, ignored);
}

}  // namespace mpiemu::study
