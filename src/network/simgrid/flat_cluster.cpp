#include "network/simgrid/flat_cluster.hpp"

#include <fmt/core.h>

#include <boost/property_tree/xml_parser.hpp>
#include <charconv>
#include <set>
#include <sstream>

#include "base/numbers.hpp"
#include "base/text.hpp"

namespace mpiemu::network {
namespace {

using Tree = boost::property_tree::ptree;
using Units = std::map<std::string, double, std::less<>>;

struct LeftToSimGrid {};

void require(bool holds) {
  if (!holds) throw LeftToSimGrid{};
}

const Tree::value_type& only_child(const Tree& element) {
  require(element.size() == element.count("<xmlattr>") + 1);
  return element.back();
}

Units with_prefixes(const Units& plain) {
  Units all;
  for (const auto& [prefix, factor] : Units{{"", 1}, {"k", 1e3}, {"M", 1e6}, {"G", 1e9}, {"T", 1e12}}) {
    for (const auto& [unit, value] : plain) all[prefix + unit] = factor * value;
  }
  return all;
}

double quantity(const std::string& text, const Units& units) {
  double number = -1;
  const auto unit = units.find(std::from_chars(text.data(), text.data() + text.size(), number).ptr);
  require(unit != units.end() && number >= 0 && number < 1e18);
  return number * unit->second;
}

Description::NamedLink link_of(const Tree& attributes, const std::string& prefix, const std::string& policy) {
  const double seconds = quantity(attributes.get<std::string>(prefix + "lat"),
                                  {{"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"ns", 1e-9}, {"ps", 1e-12}});
  require(seconds < 1e6);
  return {"", Rate{quantity(attributes.get<std::string>(prefix + "bw"), with_prefixes({{"Bps", 1}, {"bps", 0.125}}))},
          from_seconds(seconds), policy != "FATPIPE"};
}

// Such as "0-9,20".
std::vector<Count> numbers_of(const std::string& radical) {
  std::vector<Count> numbers;
  for (const std::string& part : split(radical, ',')) {
    const std::vector<std::string> ends = split(part, '-');
    const std::optional<Count> first = parse_number(ends.front());
    const std::optional<Count> last = parse_number(ends.back());
    require(ends.size() <= 2 && first && first <= last && (numbers.empty() || numbers.back() < first));
    require(*last - *first < platform::most_nodes - std::ssize(numbers));
    for (Count step = 0; step <= *last - *first; ++step) numbers.push_back(*first + step);
  }
  return numbers;
}

Description describe(const Tree& attributes) {
  const std::set<std::string> known{"id", "prefix", "suffix",         "radical", "speed",  "core",
                                    "bw", "lat",    "sharing_policy", "bb_bw",   "bb_lat", "bb_sharing_policy"};
  for (const auto& attribute : attributes) require(known.contains(attribute.first));
  const auto text = [&](const char* name) { return attributes.get<std::string>(name); };
  const std::string policy = attributes.get("sharing_policy", "SPLITDUPLEX");
  const std::string backbone_policy = attributes.get("bb_sharing_policy", "SHARED");
  require((policy == "SPLITDUPLEX" || policy == "SHARED" || policy == "FATPIPE") &&
          (backbone_policy == "SHARED" || backbone_policy == "FATPIPE"));
  const platform::SimGridHost host{"", attributes.count("core") > 0 ? attributes.get<int>("core") : 1,
                                   quantity(text("speed"), with_prefixes({{"f", 1}}))};
  require(host.cores > 0 && host.flops > 0);

  Description cluster;
  const std::string id = text("id");
  const auto add = [&](Description::NamedLink link, const std::string& name) {
    link.name = id + name;
    cluster.links.push_back(std::move(link));
    return static_cast<LinkId>(cluster.links.size() - 1);
  };
  const bool has_backbone = attributes.count("bb_bw") + attributes.count("bb_lat") > 0;
  const LinkId backbone = has_backbone ? add(link_of(attributes, "bb_", backbone_policy), "_backbone") : 0;
  const Description::NamedLink cable = link_of(attributes, "", policy);
  const std::string prefix = text("prefix");
  const std::string suffix = text("suffix");
  for (const Count number : numbers_of(text("radical"))) {
    cluster.hosts.emplace_back(host).name = fmt::format("{}{}{}", prefix, number, suffix);
    const std::string name = fmt::format("_link_{}", number);
    const LinkId up = add(cable, policy == "SPLITDUPLEX" ? name + "_UP" : name);
    const LinkId down = policy == "SPLITDUPLEX" ? add(cable, name + "_DOWN") : up;
    cluster.spokes.push_back({has_backbone ? std::vector{up, backbone} : std::vector{up}, {down}});
  }
  return cluster;
}

}  // namespace

std::optional<Description> read_flat_cluster(const std::string& text) {
  constexpr std::ptrdiff_t most_tags = 16;
  if (std::ranges::count(text, '<') > most_tags) return std::nullopt;
  try {
    Tree document;
    std::istringstream stream(text);
    boost::property_tree::read_xml(stream, document);
    const Tree::value_type& root = only_child(document);
    require(root.first == "platform" && root.second.get("<xmlattr>.version", "") == "4.1");
    const Tree::value_type* element = &only_child(root.second);
    if (element->first == "zone" && element->second.get("<xmlattr>.routing", "") == "Full")
      element = &only_child(element->second);
    require(element->first == "cluster" && element->second.size() == 1);
    return describe(element->second.get_child("<xmlattr>"));
  } catch (const LeftToSimGrid&) {
    return std::nullopt;
  } catch (const boost::property_tree::ptree_error&) {
    return std::nullopt;
  }
}

}  // namespace mpiemu::network
