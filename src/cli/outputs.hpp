#pragma once

#include "cli/options.hpp"
#include "sim/job.hpp"

namespace mpiemu::cli {

// All that a command is given to read: the job's files, these further ones, and its standard input.
Words inputs_of(const sim::Job& job, Words others = {});

// Throws Error if one of the outputs cannot be written, so that no long run is wasted, or if it is another output or
// one of the inputs. An empty name stands for no output, and "-" for the standard output.
void require_writable(const Words& outputs, const Words& inputs);

// Writes a file, or standard output for "-".
void write_output(const std::string& path, const std::string& text);

}  // namespace mpiemu::cli
