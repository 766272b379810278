#pragma once

#include <string>
#include <vector>

#include "base/units.hpp"

namespace mpiemu::report {

// A trace's measured times beside those that its replay predicts.
struct TraceAgreement {
  struct Row {
    std::string name;
    Bytes from_bytes = 0;
    Count calls = 0;
    double measured = 0;  // seconds; of calls, the mean over ranks
    double predicted = 0;

    double error() const { return measured > 0 ? predicted / measured - 1 : 0; }
  };
  std::string platform;
  Row whole;
  std::vector<Row> calls;

  std::string text() const;
  std::string json() const;
  std::string html() const;
};

}  // namespace mpiemu::report
