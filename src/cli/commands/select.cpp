#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/job_options.hpp"
#include "cli/outputs.hpp"
#include "report/json.hpp"
#include "sim/simulate.hpp"
#include "study/collective_case.hpp"

namespace mpiemu::cli {
namespace {

class Select : public Command {
 public:
  void declare(Options& options) override {
    job_.environment = process_environment();
    const auto number = [](Count& target, Count least) {
      return [&target, least](const std::string& text) { target = parse_integer(text, least, INT64_MAX); };
    };
    const auto set_function = [this](const std::string& name) { call_.function = selectors::Function::named(name); };
    const auto set_counts = [this](const std::string& text) {
      for (const std::string& count : split(text, ',')) call_.counts.push_back(parse_integer(count, 0, INT64_MAX));
    };
    const auto set_root = [this](const std::string& text) { call_.root = static_cast<int>(parse_integer(text, 0)); };
    options.section("Call");
    options.value("--collective", "NAME", set_function, "Such as allreduce, or iallreduce").required();
    add_rank_count_option(options, job_.machine);
    options.value("--count", "N", number(count_, 0), "Elements in the vector, or in each rank's block");
    options.value("--counts", "A,B,...", set_counts, "Elements in each rank's block, where they differ");
    options.value("--type-size", "BYTES", number(call_.type_size, 1), "The size of an element (default: 1)");
    options.value("--root", "RANK", set_root, "The root (default: 0)");
    options.flag("--non-commutative", [this] { call_.commutative = false; }, "The operation is not commutative");
    options.flag("--in-place", call_.in_place, "The call has MPI_IN_PLACE");
    options.section("Library and machine");
    add_selector_options(options, job_);
    add_platform_options(options, job_.machine);
    add_placement_options(options, job_.machine);
    add_model_options(options, job_);
    options.value("--json", "FILE|-", json_file_, "Write the choice; with -, nothing else is printed");
    options.footer("  mpiemu select --selector openmpi-4.1 --collective allreduce -np 64 --count 1024 --type-size 8");
  }

  int run() override {
    if (job_.machine.ranks == 0) job_.machine.ranks = static_cast<int>(call_.counts.size());
    if (job_.machine.ranks == 0) throw Error("say how many ranks make the call, as in -np 64");
    const int counts_given = (count_ >= 0 ? 1 : 0) + (call_.counts.empty() ? 0 : 1);
    if (counts_given > 1 || (counts_given == 0 && call_.function.collective != Collective::barrier)) {
      throw Error("give either --count or --counts");
    }
    call_.count = std::max<Count>(count_, 0);

    require_writable({json_file_}, inputs_of(job_));
    const study::CaseChoice choice = study::choose_algorithm(job_, call_);
    for (const std::string& note : sim::notes_on_settings(job_)) warn(note);
    if (!json_file_.empty()) write_output(json_file_, json_of(choice));
    if (json_file_ != "-") print(choice);
    return 0;
  }

 private:
  std::string json_of(const study::CaseChoice& choice) const {
    const nlohmann::ordered_json document = {{"format", "mpiemu-selection"},
                                             {"version", 1},
                                             {"selector", choice.selector},
                                             {"collective", call_.function.name()},
                                             {"ranks", job_.machine.ranks},
                                             {"algorithm", choice.algorithm->name},
                                             {"algorithm_id", choice.algorithm->id},
                                             {"effective", choice.effective->name},
                                             {"effective_id", choice.effective->id},
                                             {"segsize", choice.parameters.segsize},
                                             {"fanout", choice.parameters.fanout},
                                             {"reason", choice.reason},
                                             {"fallback_reason", choice.fallback_reason}};
    return report::file_text(document);
  }

  void print(const study::CaseChoice& choice) const {
    const auto named = [](const colls::Algorithm& algorithm) {
      return fmt::format("{}{}", algorithm.name, algorithm.id == 0 ? "" : fmt::format(" ({})", algorithm.id));
    };
    fmt::print("{} on {} ranks with {}: {}\n", call_.function.name(), job_.machine.ranks, choice.selector,
               named(*choice.algorithm));
    if (choice.parameters.segsize > 0) fmt::print("  segsize   {}\n", choice.parameters.segsize);
    if (choice.parameters.fanout > 0) fmt::print("  fanout    {}\n", choice.parameters.fanout);
    fmt::print("  rule      {}\n", choice.reason);
    if (choice.effective != choice.algorithm) {
      fmt::print("  fallback  {} runs instead: {}\n", named(*choice.effective), choice.fallback_reason);
    }
  }

  sim::Job job_{.machine = {.ranks = 0}};
  study::CollectiveCase call_;
  Count count_ = -1;
  std::string json_file_;
};

const Registration<Select> registration("select", "Say which algorithm a collective call gets, and by which rule");

}  // namespace
}  // namespace mpiemu::cli
