#pragma once

#include "calibrate/readers/labels.hpp"

namespace mpiemu::calibrate {

// One timed size, as a file gives it.
struct Sample {
  Setup setup;
  std::optional<std::pair<int, int>> cores;  // of the two ranks, if that is how the file gives their distance
  Bytes bytes = 0;
  double seconds = 0;
  int line = 0;
};

// Finds the tables of OSU, IMB, NetPIPE, STREAM and CSV in a text, among whatever else a job printed. What is left out
// is added to the notes. Throws Error, with the file and the line, for what is ambiguous.
std::vector<Sample> read_tables(const std::string& text, const std::string& path, const Labels& labels,
                                std::vector<std::string>& notes);

}  // namespace mpiemu::calibrate
