#pragma once

#include <fstream>
#include <string>

#include "base/units.hpp"

namespace mpiemu::trace {

// Every call of every rank, in the JSON of Chrome's tracing, which Perfetto opens. The file appears once it is whole.
class Timeline {
 public:
  // Throws Error, as close() does.
  Timeline(const std::string& path, int ranks);
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;
  ~Timeline();

  void add(int rank, const char* name, Time start, Time end);
  void close();

 private:
  std::string path_;
  std::string draft_;
  std::ofstream file_;
};

}  // namespace mpiemu::trace
