#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "selectors/components/components.hpp"
#include "selectors/rules/file.hpp"

namespace mpiemu::selectors {
namespace {

class DynamicRules {
 public:
  DynamicRules(Setup& setup, RuleTable table, OpenMpiVersion version, bool reads_parameters)
      : forcing_first_(setup.forcing_beats_rules_file), version_(version), table_(std::move(table)) {
    if (!reads_parameters) return;
    radix_ = static_cast<int>(setup.mca.number("coll_tuned_bcast_algorithm_knomial_radix", radix_, 2));
    for (std::size_t number = 0; number < collective_names.size(); ++number) {
      if (is_tunable(static_cast<Collective>(number))) read_forced(static_cast<Collective>(number), setup);
    }
  }

  std::optional<Decision> operator()(const colls::Call& call) const {
    if (!call.arguments.blocking) return std::nullopt;
    const Forced& forced = forced_[static_cast<std::size_t>(call.arguments.collective)];
    std::optional<Decision> decision;
    if (forced.algorithm == nullptr || !forcing_first_)
      decision = table_.look_up(call, size_for_rules_file(call, version_));
    if (!decision && forced.algorithm != nullptr) decision = {forced.algorithm, forced.parameters, forced.reason};
    if (!decision) return decision;
    decision->forced = true;
    // Open MPI takes the radix from its parameter, whatever a rule's fan-out says.
    if (decision->algorithm->name == "knomial") decision->parameters.fanout = radix_;
    return decision;
  }

 private:
  struct Forced {
    const colls::Algorithm* algorithm = nullptr;
    colls::Parameters parameters;
    std::string reason;
  };

  void read_forced(Collective collective, Setup& setup) {
    Mca& mca = setup.mca;
    const std::string name = fmt::format("coll_tuned_{}_algorithm", name_of(collective));
    const std::string value = mca.text(name).value_or("0");
    if (value == "0" || value == "ignore") return;
    Forced& forced = forced_[static_cast<std::size_t>(collective)];
    try {
      forced.algorithm = &colls::find_algorithm(collective, value);
    } catch (const Error& error) {
      throw Error("{}: {}", name, error.what());
    }
    if (setup.open_mpi && forced.algorithm->id != 0 && !version_.has(*forced.algorithm)) {
      setup.notes.insert(fmt::format("{} has no effect, since Open MPI {} has no {}", name, version_.name(),
                                     std::exchange(forced.algorithm, nullptr)->name));
      return;
    }
    const colls::Takes takes = forced.algorithm->takes;
    if (takes != colls::Takes::nothing) forced.parameters.segsize = mca.number(name + "_segmentsize", 0);
    if (forced.algorithm->name == "chain")
      forced.parameters.fanout = static_cast<int>(mca.number(name + "_chain_fanout", 4));
    forced.parameters.max_requests = static_cast<int>(mca.number(name + "_max_requests", 0));
    forced.reason = "forced by " + name;
  }

  bool forcing_first_;
  OpenMpiVersion version_;
  int radix_ = 4;
  RuleTable table_;
  std::array<Forced, collective_names.size()> forced_;
};

}  // namespace

void add_dynamic_rules(Setup& setup, std::string path, std::string text) {
  const bool enabled = setup.mca.flag("coll_tuned_use_dynamic_rules", false);
  if (!enabled && path.empty()) return;
  if (enabled && !setup.open_mpi)
    setup.notes.insert(
        "the coll_tuned parameters take effect, although this selector is not Open MPI's and its library would ignore "
        "them");
  RulesReading reading{
      setup.open_mpi.value_or(setup.has_old_collective_numbers ? OpenMpiVersion{{1, 6}} : RulesReading().version)};
  if (path.empty()) {
    path = setup.mca.text("coll_tuned_dynamic_rules_filename").value_or("");
    if (!path.empty()) text = read_text_file(path);
    reading.is_exact = setup.open_mpi.has_value();
  }
  RuleTable table = path.empty() ? RuleTable{} : parse_rules(text, path, reading);
  setup.notes.merge(reading.notes);
  // Of equal priorities the later stands above, so this one comes before the fixed rules.
  setup.components.push_back(
      component_of("tuned", 30, DynamicRules(setup, std::move(table), reading.version, enabled)));
}

}  // namespace mpiemu::selectors
