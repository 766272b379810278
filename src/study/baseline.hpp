#pragma once

#include "study/compare.hpp"

// A comparison as JSON, which is also what a later one is checked against.
namespace mpiemu::study {

std::string comparison_json(const Comparison& comparison);
// Throws Error, naming the file and the cause.
Comparison read_baseline(const std::string& path);

// A line for each row that is new or gone, has another choice, or has a time off by more than the tolerance.
std::vector<std::string> changes(const Comparison& baseline, const Comparison& now, double tolerance);

}  // namespace mpiemu::study
