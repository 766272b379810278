#include "platform/simgrid/survey.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <fstream>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"

namespace mpiemu::platform {
namespace {

using Element = boost::property_tree::ptree;

// The parser recurses.
void check_depth(const std::string& path, std::string_view text) {
  constexpr int deepest = 500;
  int depth = 0;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at - 1] == '<' && text[at] != '!' && text[at] != '?') depth += text[at] == '/' ? -1 : 1;
    if (text[at - 1] == '/' && text[at] == '>') --depth;
    depth = std::max(depth, 0);
    if (depth > deepest) throw Error("{}: its elements lie deeper than the limit of {}", path, deepest);
  }
}

std::string attribute(const Element& element, const std::string& name) { return element.get("<xmlattr>." + name, ""); }

class Surveyor {
 public:
  explicit Surveyor(std::string path) : path_(std::move(path)) {}

  Survey of(const Element& document) {
    visit("", document);
    std::erase_if(survey_.loopback_links, [&](const std::string& link) { return other_links_.contains(link); });
    if (has_disks_) note("its disks have no effect; MPI-IO goes by the platform's key storage");
    if (has_wifi_power_) note("the energy of its Wi-Fi links is not counted");
    if (!idle_properties_.empty())
      note(fmt::format("these properties have no effect: {:.400}", fmt::to_string(fmt::join(idle_properties_, ", "))));
    return std::move(survey_);
  }

 private:
  void note(std::string_view text) { survey_.notes.push_back(fmt::format("{}: {}", path_, text)); }
  void need_engine(std::string_view reason) {
    if (survey_.needs_engine.empty()) survey_.needs_engine = reason;
  }

  void visit(const std::string& name, const Element& element) {
    if (name == "actor" || name == "process")
      throw Error("{}: it deploys SimGrid's actors, and mpiemu runs only MPI programs", path_);
    has_disks_ |= name == "disk" || name == "storage";
    if (name == "disk") return;
    if (name == "route") add_route(element);
    if (name == "trace_connect") {
      need_engine("it has profiles");
      survey_.has_link_profiles |= attribute(element, "kind") == "BANDWIDTH" || attribute(element, "kind") == "LATENCY";
    }
    for (const auto& [child, content] : element) {
      if (child == "<xmlattr>") {
        for (const auto& [key, value] : content) add_attribute(name, key, value.data());
      } else if (child == "prop") {
        add_property(name, attribute(content, "id"), attribute(content, "value"));
      } else {
        visit(child, content);
      }
    }
  }

  void add_route(const Element& route) {
    const bool is_loop = attribute(route, "src") == attribute(route, "dst");
    survey_.has_loopback |= is_loop;
    for (const auto& [name, link] : route) {
      if (name == "link_ctn") (is_loop ? survey_.loopback_links : other_links_).insert(attribute(link, "id"));
    }
  }

  void add_attribute(const std::string& element, const std::string& key, const std::string& value) {
    if (value.empty()) return;
    if (key.ends_with("_file") || (element == "trace" && key == "file")) survey_.profiles.push_back(value);
    if (key.ends_with("_file")) need_engine("it has profiles");
    if (key == "sharing_policy" && value == "WIFI") need_engine("it has Wi-Fi");
    if (key == "speed" && value.find(',') != std::string::npos) need_engine("its hosts can change their speed");
    survey_.has_link_profiles |= key == "bandwidth_file" || key == "latency_file";
    survey_.has_coordinates |= key == "coordinates";
    survey_.has_loopback |= key == "loopback_bw";
    survey_.has_backbone |= key == "bb_bw" || key == "limiter_link";
  }

  void add_property(const std::string& owner, const std::string& id, const std::string& value) {
    if (owner == "config") {
      survey_.config[id] = value;
    } else if (id == "wattage_per_state" || id == "wattage_range" || id == "watt_range" || id == "wattage_off") {
      survey_.has_power = true;
    } else if (id == "wifi_watt_values" || id == "control_duration") {
      has_wifi_power_ = true;
    } else if (id != "access_point") {
      idle_properties_.insert(id);
    }
  }

  std::string path_;
  Survey survey_;
  std::set<std::string> other_links_;
  std::set<std::string> idle_properties_;
  bool has_disks_ = false;
  bool has_wifi_power_ = false;
};

// What it builds shows only once SimGrid runs it.
Survey survey_of_library(const std::string& path) {
  Survey survey{
      .needs_engine = "it is written in C++", .has_power = true, .has_loopback = true, .has_link_profiles = true};
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  if (bytes.view().find("smpi_register_op_cost_callback") != std::string::npos)
    survey.notes.push_back(path + ": its costs for sends and receives have no effect; smpi/os and smpi/or do");
  return survey;
}

}  // namespace

bool is_compiled_platform(const std::string& path) { return path.ends_with(".so"); }
bool is_simgrid_platform(const std::string& path) {
  return boost::iends_with(path, ".xml") || is_compiled_platform(path);
}

Survey survey_of(const std::string& path) {
  if (is_compiled_platform(path)) return survey_of_library(path);
  std::istringstream text(read_text_file(path));
  check_depth(path, text.view());
  Element document;
  try {
    boost::property_tree::read_xml(text, document, boost::property_tree::xml_parser::no_comments);
  } catch (const boost::property_tree::xml_parser_error& error) {
    throw Error("{}:{}: the XML is malformed: {}", path, error.line(), error.message());
  }
  return Surveyor(path).of(document);
}

}  // namespace mpiemu::platform
