// onmt-server in a process of its own, and a client that is free to misbehave.
#pragma once

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "onmt/base/error.h"
#include "onmt/base/file_descriptor.h"
#include "tests/support/files.h"

namespace onmt::testing {

// ctest's timeout ends a wait that is in vain.
template <class Condition>
void wait_until(const Condition& holds) {
  while (!holds()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

struct Reply {
  int status = 0;  // 0 if the server closed the connection instead.
  std::string head;
  std::string body;

  nlohmann::json json() const { return nlohmann::json::parse(body); }
};

inline std::string post_of(std::string_view path, std::string_view body,
                           std::string_view headers = "") {
  return fmt::format("POST {} HTTP/1.1\r\n{}Content-Length: {}\r\n\r\n{}", path, headers,
                     body.size(), body);
}

class Client {
 public:
  explicit Client(int port) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    if (connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
      throw Error("Cannot connect: {}", system_reason());
  }

  Client& send(std::string_view bytes) {
    ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    return *this;
  }

  Reply receive() {
    Reply reply;
    for (char byte = 0; !reply.head.ends_with("\r\n\r\n"); reply.head += byte)
      if (recv(socket_.get(), &byte, 1, 0) != 1) return {};
    reply.status = std::stoi(reply.head.substr(9));
    if (const std::size_t at = reply.head.find("Content-Length:"); at != std::string::npos) {
      reply.body.resize(std::stoi(reply.head.substr(at + 15)));
      recv(socket_.get(), reply.body.data(), reply.body.size(), MSG_WAITALL);
    }
    return reply;
  }

 private:
  FileDescriptor socket_;
};

class RunningServer {
 public:
  RunningServer(const ScratchFolder& folder, const std::string& flags) {
    const std::string command =
        fmt::format("cd '{}' && exec '{}/onmt-server' -port 0 -threads 2 {} 2> '{}'", folder.path(),
                    programs_path(), flags, logs_.write("log", ""));
    pid_ = fork();
    if (pid_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);  // It must not outlive a test that times out.
      _exit(execl("/bin/sh", "sh", "-c", command.c_str(), nullptr));
    }
    constexpr std::string_view kReady = "Listening on http://127.0.0.1:";
    wait_until([&] {
      if (waitpid(pid_, nullptr, WNOHANG) != 0) throw Error("It did not start: {}", log());
      return has_logged(kReady);
    });
    port_ = std::stoi(log().substr(log().find(kReady) + kReady.size()));
  }
  RunningServer(const RunningServer&) = delete;
  RunningServer& operator=(const RunningServer&) = delete;
  ~RunningServer() {
    if (pid_ > 0 && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
  }

  Client connect() const { return Client(port_); }
  Reply ask(std::string_view bytes) const { return connect().send(bytes).receive(); }
  Reply get(const std::string& path) const { return ask("GET " + path + " HTTP/1.1\r\n\r\n"); }
  Reply translate(std::string_view body) const {
    return ask(post_of("/translator/translate", body));
  }
  int metric(const std::string& name) const {
    const std::string text = get("/metrics").body, start = "\nonmt_" + name + " ";
    return std::stoi(text.substr(text.find(start) + start.size()));
  }

  std::string log() const { return logs_.read("log"); }
  bool has_logged(std::string_view text) const { return log().find(text) != std::string::npos; }
  void signal(int number) const { kill(pid_, number); }
  int exit_status() {
    int status = 0;
    waitpid(std::exchange(pid_, 0), &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }

 private:
  ScratchFolder logs_;
  pid_t pid_ = 0;
  int port_ = 0;
};

}  // namespace onmt::testing
