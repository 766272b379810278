#pragma once

#include "calibrate/readers/labels.hpp"

namespace mpiemu::calibrate {

struct LabelledFile {
  std::string path;
  Labels labels;
};

struct Measurements {
  std::vector<Series> series;
  std::vector<std::string> notes;  // what was left out
};

// A file that names cores gets its distances from the node. Throws Error, with the file and the line, if a file has no
// table or none can be used.
Measurements read_measurements(const std::vector<LabelledFile>& files, const platform::Node& node);

}  // namespace mpiemu::calibrate
