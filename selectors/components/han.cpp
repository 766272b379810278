#include "selectors/components/components.hpp"
#include "selectors/rules/sizes.hpp"

namespace mpiemu::selectors {

void add_han(Setup& setup, int priority) {
  using enum Collective;
  std::array<std::optional<Decision>, collective_names.size()> decisions;
  for (const Collective collective : han_collectives) {
    const colls::Algorithm& algorithm = colls::find_algorithm(collective, "two_level");
    const std::string parameter = "coll_han_" + std::string(name_of(collective)) + "_segsize";
    const Bytes segsize = algorithm.takes == colls::Takes::nothing ? 0 : setup.mca.number(parameter, 64 * K);
    decisions[static_cast<std::size_t>(collective)] = {&algorithm, {segsize}, "coll/han: the communicator spans nodes"};
  }
  const auto rules = [decisions](const colls::Call& call) -> std::optional<Decision> {
    const CollectiveArguments& arguments = call.arguments;
    const colls::Shape* shape = call.shape;
    if (shape == nullptr || shape->nodes() == 1 || shape->nodes() == call.size) return std::nullopt;
    const bool takes_unequal_nodes = arguments.collective == allreduce || arguments.collective == barrier;
    if (!arguments.blocking || !arguments.commutative || !(shape->is_even() || takes_unequal_nodes))
      return std::nullopt;
    return decisions[static_cast<std::size_t>(arguments.collective)];
  };
  setup.components.push_back(component_of("han", priority, rules));
}

}  // namespace mpiemu::selectors
