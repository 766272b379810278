#include "network/xml_platform.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/installation.hpp"
#include "base/process.hpp"
#include "network/flat_cluster.hpp"
#include "network/network.hpp"
#include "network/xml_channel.hpp"
#include "network/xml_screening.hpp"

namespace mpiemu::network {
namespace {

[[noreturn]] void fail_to_start(int error) { throw Error("cannot start SimGrid's XML reader: {}", strerror(error)); }

// Takes over a new descriptor, and moves it clear of the numbers that the reader is given.
class Descriptor {
 public:
  explicit Descriptor(int fresh) : number_(fresh < 0 ? fresh : fcntl(fresh, F_DUPFD_CLOEXEC, xml_reader_socket + 1)) {
    if (number_ < 0) fail_to_start(errno);
    close(fresh);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  int number() const { return number_; }

 private:
  int number_;
};

std::array<int, 2> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) fail_to_start(errno);
  return ends;
}

}  // namespace

// A running mpiemu-xml-reader. It ends when its socket closes.
class XmlPlatform::Reader {
 public:
  explicit Reader(const std::string& text, std::array<int, 2> ends = socket_pair()) : socket_(ends[0]) {
    const Descriptor other_end(ends[1]);
    const Descriptor input(memfd_create("platform", 0));
    if (pwrite(input.number(), text.data(), text.size(), 0) != std::ssize(text)) fail_to_start(errno);

    const std::string program = installed_path("lib/mpiemu-xml-reader");
    // Not the whole environment: it may preload the libraries that make a program a rank.
    const char* const libraries = getenv("LD_LIBRARY_PATH");
    Process reader{.path = program,
                   .argv = {program},
                   .environment = {{"LD_LIBRARY_PATH", libraries == nullptr ? "" : libraries}},
                   .descriptors = {{STDIN_FILENO, input.number()},
                                   {STDOUT_FILENO, complaints_.number()},
                                   {STDERR_FILENO, complaints_.number()},
                                   {xml_reader_socket, other_end.number()}}};
    if (text.find("<bypass") != std::string::npos) reader.argv.emplace_back("--has-bypass-routes");
    process_ = start_process(reader);
  }

  ~Reader() {
    if (!is_ours()) return;
    shutdown(socket_.number(), SHUT_RDWR);
    waitpid(process_, nullptr, 0);
  }

  // A forked copy of the simulator must not talk to its parent's reader.
  bool is_ours() const { return parent_ == getpid(); }
  XmlChannel& channel() { return channel_; }

  std::string complaint() const {
    std::string text(4096, '\0');
    text.resize(std::max<ssize_t>(pread(complaints_.number(), text.data(), text.size(), 0), 0));
    return text;
  }

 private:
  Descriptor socket_;
  Descriptor complaints_{memfd_create("complaints", 0)};
  XmlChannel channel_{socket_.number()};
  pid_t parent_ = getpid();
  pid_t process_ = 0;
};

std::shared_ptr<XmlPlatform> XmlPlatform::open(const std::string& path) {
  static std::shared_ptr<XmlPlatform> last;
  std::string text = screen_xml(path, read_text_file(path));
  if (!last || last->path_ != path || last->text_ != text) last = std::make_shared<XmlPlatform>(path, std::move(text));
  return last;
}

XmlPlatform::XmlPlatform(std::string path, std::string text)
    : path_(std::move(path)), text_(std::move(text)), all_(read_flat_cluster(text_).value_or(XmlDescription{})) {
  if (all_.hosts.empty()) start_reader();
  if (!all_.spokes.empty()) reader_.reset();
  check_description();
  for (const XmlDescription::Spoke& spoke : std::exchange(all_.spokes, {})) {
    for (const std::vector<LinkId>* half : {&spoke.up, &spoke.down}) {
      star_links_.insert(star_links_.end(), half->begin(), half->end());
      star_starts_.push_back(static_cast<int>(star_links_.size()));
    }
  }
}

XmlPlatform::~XmlPlatform() = default;

void XmlPlatform::start_reader() {
  reader_ = std::make_unique<Reader>(text_);
  XmlChannel& channel = reader_->channel();
  try {
    std::size_t count = 0;
    channel.get(count);
    all_.hosts.resize(count);
    for (platform::SimGridHost& host : all_.hosts) channel.get(host.name, host.cores, host.flops);
    channel.get(count);
    all_.links.resize(count);
    for (NamedLink& link : all_.links) channel.get(link.name, link.bandwidth, link.latency, link.shared);
    bool is_star = false;
    channel.get(is_star);
    all_.spokes.resize(is_star ? all_.hosts.size() : 0);
    for (XmlDescription::Spoke& spoke : all_.spokes) channel.get(spoke.up, spoke.down);
  } catch (const XmlChannel::Closed&) {
    throw Error("{}", explain_complaint(path_, reader_->complaint()));
  }
}

void XmlPlatform::check_description() const {
  if (all_.hosts.empty()) throw Error("{}: the platform has no hosts", path_);
  for (const NamedLink& link : all_.links) {
    if (!(link.bandwidth > Rate{0})) throw Error("{}: link {} needs a bandwidth above zero", path_, link.name);
    if (link.latency < Time{}) throw Error("{}: link {} has a negative latency", path_, link.name);
  }
}

void XmlPlatform::extend(Route& route, int from, int to) {
  if (star_starts_.size() > 1) {
    const auto half = [&](int index) {
      return std::span(star_links_.data() + star_starts_[index], star_links_.data() + star_starts_[index + 1]);
    };
    const std::span<const LinkId> up = half(2 * from);
    for (const LinkId link : up) route.links.push_back(link);
    for (const LinkId link : half(2 * to + 1)) {
      // Both halves name the backbone, which is crossed once.
      if (std::ranges::find(up, link) == up.end()) route.links.push_back(link);
    }
    return;
  }
  if (routes_.extend(route, from, to)) return;
  ask_for_routes(from, to);
  if (!routes_.extend(route, from, to)) {
    throw Error("{}: there is no route from {} to {}", path_, all_.hosts[from].name, all_.hosts[to].name);
  }
}

// A question costs as much as many routes, so it asks for the destination's neighbours too.
void XmlPlatform::ask_for_routes(int from, int to) {
  if (!reader_ || !reader_->is_ours()) start_reader();
  const int first = to - to % routes_per_question_;
  const int count = std::min(routes_per_question_, static_cast<int>(all_.hosts.size()) - first);
  XmlChannel& channel = reader_->channel();
  try {
    channel.put(RouteQuestion{from, first, count});
    channel.flush();
    Route route;
    for (int other = first; other < first + count; ++other) {
      channel.get(route.links, route.distance);
      if (!route.links.empty() || route.distance > Time{}) routes_.add(from, other, route);
    }
  } catch (const XmlChannel::Closed&) {
    // SimGrid gave up on a missing route, perhaps one that nobody needs.
    reader_.reset();
    if (std::exchange(routes_per_question_, 1) > 1) ask_for_routes(from, to);
  }
}

std::vector<platform::SimGridHost> read_simgrid_hosts(const std::string& path) {
  return XmlPlatform::open(path)->hosts();
}

}  // namespace mpiemu::network
