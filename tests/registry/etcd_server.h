#pragma once

#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <utility>

namespace tuplegrid::test {

/// A port of loopback that nothing listens on, and that the system gives to nobody else.
class Port {
 public:
  Port() {
    const int yes = 1;
    setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    auto* const name = reinterpret_cast<sockaddr*>(&address_);
    socklen_t size = sizeof address_;
    if (bind(socket_, name, size) != 0 || getsockname(socket_, name, &size) != 0) {
      throw std::runtime_error("no port is free");
    }
  }
  Port(const Port&) = delete;
  ~Port() { close(socket_); }

  int socket() const { return socket_; }

  std::string url(std::string_view scheme = "http") const {
    return fmt::format("{}://127.0.0.1:{}", scheme, ntohs(address_.sin_port));
  }

 private:
  int socket_ = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address_{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
};

class Folder {
 public:
  Folder() {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("no folder can be made");
  }
  Folder(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path_); }

  std::string operator/(std::string_view name) const { return fmt::format("{}/{}", path_, name); }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "tuplegrid-etcd-XXXXXX";
};

/// One member of a real etcd, from $PATH.
class EtcdServer {
 public:
  explicit EtcdServer(std::string_view scheme = "http") : url_(client_port_.url(scheme)) {}
  ~EtcdServer() { kill(); }

  const std::string& url() const { return url_; }
  std::string as_peer() const { return fmt::format("{0}={1}", name(), peer_port_.url()); }

  /// Lines for its configuration file.
  std::string settings = "enable-grpc-gateway: true\n";

  /// With these members, or alone. It doesn't wait.
  void start(const std::string& peers = {}) {
    const std::string file = folder_ / "etcd.yaml";
    std::ofstream(file) << fmt::format(
        "name: {0}\ndata-dir: {1}\nlisten-client-urls: {2}\nadvertise-client-urls: {2}\n"
        "listen-peer-urls: {3}\ninitial-advertise-peer-urls: {3}\ninitial-cluster: {4}\n"
        "heartbeat-interval: 10\nelection-timeout: 100\nbcrypt-cost: 4\n{5}",
        name(), folder_ / "data", url_, peer_port_.url(), peers.empty() ? as_peer() : peers,
        settings);
    const std::string log = folder_ / "log";
    process_ = fork();
    if (process_ < 0) throw std::runtime_error("no process can be started");
    if (process_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0600), STDERR_FILENO);
    execlp("etcd", "etcd", "--config-file", file.c_str(), nullptr);
    constexpr std::string_view advice = "etcd is not on the PATH. ./dev test provides it.\n";
    _exit(write(STDOUT_FILENO, advice.data(), advice.size()) > 0 ? 127 : 126);
  }

  void freeze() const {
    ::kill(process_, SIGSTOP);
    waitpid(process_, nullptr, WUNTRACED);
  }

  void thaw() const { ::kill(process_, SIGCONT); }

  void kill() {
    if (process_ <= 0) return;
    ::kill(process_, SIGKILL);
    waitpid(std::exchange(process_, 0), nullptr, 0);
  }

  void wipe() const { std::filesystem::remove_all(folder_ / "data"); }

 private:
  std::string name() const { return fmt::format("member{}", peer_port_.socket()); }

  Folder folder_;
  Port client_port_;
  Port peer_port_;
  std::string url_;
  pid_t process_ = 0;
};

/// An authority, with what it has signed, and a stranger that has signed its own certificate.
class Certificates {
 public:
  Certificates() {
    make("ca", "/CN=ca", "");
    make("stranger", "/O=stranger", "");
    const std::string signed_by_ca = fmt::format(
        "-CA {} -CAkey {} -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false",
        certificate("ca"), key("ca"));
    make("server", "/O=server", signed_by_ca);
    make("client", "/O=client", signed_by_ca);
    make("named", "/CN=named", signed_by_ca);
  }

  std::string certificate(const std::string& name) const { return folder_ / (name + ".pem"); }
  std::string key(const std::string& name) const { return folder_ / (name + ".key"); }

 private:
  void make(const std::string& name, std::string_view subject, std::string_view flags) const {
    const std::string command = fmt::format(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj {} -out {} "
        "-keyout {} {} 2>/dev/null",
        subject, certificate(name), key(name), flags);
    if (std::system(command.c_str()) != 0) throw std::runtime_error("failed: " + command);
  }

  Folder folder_;
};

}  // namespace tuplegrid::test
