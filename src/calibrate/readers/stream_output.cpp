#include "calibrate/readers/stream_output.hpp"

#include <cmath>
#include <regex>
#include <utility>

#include "base/error.hpp"
#include "calibrate/readers/columns.hpp"

namespace mpiemu::calibrate {

bool StreamOutput::read(const std::string& line, int number, bool is_open) {
  // A rate that overflows is printed as inf, or by Fortran as stars.
  static const std::regex triad(R"(^\s*Triad\s*:\s*((?:[-\d*]|inf|nan).*))", std::regex::icase);
  static const std::regex failure(R"(^\s*Failed Validation on array)", std::regex::icase);
  std::smatch parts;
  if (std::regex_search(line, parts, triad)) return read_triad(parts[1], number, is_open);
  if (!std::regex_search(line, failure)) return read_heading(line, number);
  if (run_ && std::exchange(run_->triad, std::nullopt)) note(number, "left out a run of STREAM that failed validation");
  return true;
}

std::vector<Sample> StreamOutput::finish() {
  end_run();
  return std::move(samples_);
}

StreamOutput::Run& StreamOutput::run_at(int number) {
  if (run_ && run_->has_ended) end_run();
  has_seen_a_run_ = true;
  return run_ ? *run_ : run_.emplace(Run{.first_line = number});
}

void StreamOutput::end_run() {
  if (!run_) return;
  if (run_->triad) samples_.push_back(*run_->triad);
  if (!run_->has_ended) note(run_->first_line, "left out a run of STREAM that was cut short");
  run_.reset();
}

bool StreamOutput::read_heading(const std::string& line, int number) {
  static const std::regex title(R"(^\s*STREAM\s+version)", std::regex::icase);
  static const std::regex precision(R"(^\s*(This system uses|Assuming)\s+\d+\s+bytes per (array|double))",
                                    std::regex::icase);
  static const std::regex threads(R"(^\s*Number of Threads[^=]*=\s*(\d+))", std::regex::icase);
  static const std::regex processes(R"(^\s*(?:Data is distributed across|Number of processors\s*=)\s*(\d+))",
                                    std::regex::icase);
  std::smatch parts;
  if (std::regex_search(line, title)) {
    // Fortran gives the precision first.
    if (run_ && (run_->threads || run_->processes)) end_run();
    run_at(number).has_heading = true;
  } else if (std::regex_search(line, precision)) {
    run_at(number).has_heading = true;
  } else if (const bool is_threads = std::regex_search(line, parts, threads);
             is_threads || std::regex_search(line, parts, processes)) {
    // Other programs print such lines too.
    if (!run_ || run_->has_ended) return false;
    Setup count;
    set_label(count, "np", parts[1]);
    (is_threads ? run_->threads : run_->processes) = count.ranks;
  } else {
    return false;
  }
  return true;
}

bool StreamOutput::read_triad(const std::string& cells, int number, bool is_open) {
  const Columns blanks;
  const std::vector<std::string> words = blanks.cells_of(cells);
  Run& run = run_at(number);
  if (words.size() < 4 && is_open) return true;
  if (words.size() < 4) throw Error("STREAM's triad has a rate and three times, not '{}'", cells);
  run.has_ended = true;
  const std::optional<double> megabytes_per_second = blanks.number_in(words[0]), least = blanks.number_in(words[2]);
  if (!least || (!megabytes_per_second && std::isdigit(static_cast<unsigned char>(words[0][0])) != 0))
    throw Error("STREAM's triad has a rate and three times, not '{}'", cells);
  // Versions state the arrays' size in several ways, but all divide it by the least time.
  const double bytes = megabytes_per_second.value_or(0) * 1e6 * *least;
  if (*least > 0 && bytes >= 1 && bytes < 1e15) {
    run.triad = {.setup = setup_of(run), .bytes = std::llround(bytes), .seconds = *least, .line = number};
  } else {
    note(number, "left out a run of STREAM with an impossible time");
  }
  return true;
}

Setup StreamOutput::setup_of(const Run& run) const {
  const Setup& labels = labels_.setup;
  if (!run.has_heading && !labels.ranks)
    throw Error("say how many cores ran this STREAM, as in --as np=16 before the file");
  const Count own = Count{run.processes.value_or(1)} * run.threads.value_or(1);
  const int cores = labels.ranks.value_or(static_cast<int>(std::min<Count>(own, platform::most_ranks)));
  if (run.has_heading && cores != own) throw Error("it ran on {} threads in all, and the label says np={}", own, cores);
  Setup setup{.pattern = Pattern::triad, .ranks = cores};
  if (run.has_heading && !run.processes) {
    setup.nodes = 1;
  } else if (labels.ranks_per_node && !labels.nodes) {
    setup.nodes = (run.processes.value_or(cores) - 1) / *labels.ranks_per_node + 1;
  }
  return setup;
}

void StreamOutput::note(int number, std::string_view text) {
  notes_.push_back(fmt::format("{}:{}: {}", path_, number, text));
}

}  // namespace mpiemu::calibrate
