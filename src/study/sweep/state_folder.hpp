#pragma once

#include <optional>

#include "base/file_lock.hpp"
#include "compute/origin.hpp"

namespace mpiemu::study {

// Where a sweep keeps results and compute times, each with the facts that it rests on. What rests on other facts gets
// another file, so sweeps that share the folder never replace each other's. All throw Error.
class StateFolder {
 public:
  struct Record {
    compute::Origin facts;
    std::string file;
  };

  // Makes it if need be, and marks it as this study's unless it has a mark.
  StateFolder(std::string path, const std::string& study);

  const std::string& path() const { return path_; }
  const std::string& mark() const { return mark_; }

  // By the file system's own clock, with which a run's files can be compared.
  std::filesystem::file_time_type now() const;

  // By subject, such as "point-3". One may begin with a folder, which the keys leave out.
  std::multimap<std::string, Record> records(const std::string& prefix) const;
  // Returns the file.
  std::string keep(const std::string& subject, const compute::Origin& facts, const std::string& content) const;

  // Unless another sweep is using it.
  void remove();

 private:
  std::string path_;
  std::string mark_;
  std::optional<FileLock> in_use_;
};

}  // namespace mpiemu::study
