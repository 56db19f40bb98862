// The only file that includes Asio and Beast, which are slow to compile.
#include "onmt/serve/http_server.h"

#define BOOST_ASIO_DISABLE_CO_AWAIT
#define BOOST_BEAST_USE_STD_STRING_VIEW

#include <sys/resource.h>

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/status.hpp>
#include <boost/beast/http/string_body.hpp>
#include <optional>
#include <set>

#include "onmt/base/log.h"

namespace onmt::serve {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using ErrorCode = boost::system::error_code;
using Tcp = asio::ip::tcp;

constexpr std::size_t kMaxHeaderBytes = 16 << 10;
// Parsing and tokenizing a request of this size would hold up the other connections. So larger ones
// go to a lane: a thread for requests of about their own size, up to eight times the last lane's.
constexpr std::size_t kSmallRequestBytes = 2 << 10;
constexpr std::size_t kLanes = 3;
constexpr Index kMaxWaitingInLane = 64;
// This many connections beyond -max_connections are accepted, only to get status 503.
constexpr Index kSpareConnections = 64;
// When the server is full, a client that has kept it waiting this long gives up its place.
constexpr auto kPatienceWhenFull = 1s;

std::string head_of(const HttpReply& reply, bool keeps_alive) {
  return fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\n{}{}{}"
      "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
      "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
      "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
      "frame-ancestors 'none'; require-trusted-types-for 'script'\r\n\r\n",
      reply.status, std::string_view(http::obsolete_reason(http::status(reply.status))),
      reply.content_type, reply.body.size(), keeps_alive ? "keep-alive" : "close",
      reply.status == 503 ? "Retry-After: 1\r\n" : "",
      reply.status == 405 ? fmt::format("Allow: {}\r\n", reply.allowed_method) : "",
      reply.download_name.empty()
          ? ""
          : fmt::format("Content-Disposition: attachment; filename*=UTF-8''{}\r\n",
                        reply.download_name));
}

void reserve_descriptors(Index connections) {
  const rlim_t needed = connections + kSpareConnections + 128;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= needed) return;
  limit.rlim_cur = needed;
  if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
    throw InputError(
        "-max_connections {} needs {} open files, and {} are allowed. Lower it, or raise "
        "'ulimit -n'.",
        connections, needed, limit.rlim_max);
}

}  // namespace

struct HttpServer::Listener {
  struct Lane {
    std::atomic<Index> requests = 0;
    asio::thread_pool thread{1};
  };

  Listener(HttpOptions options, Metrics& metrics) : options(std::move(options)), metrics(metrics) {}

  void accept();
  void admit(Tcp::socket socket);
  void await_signal();
  void drain(bool drops_requests);
  void dispatch(HttpRequest request, const std::shared_ptr<Caller>& caller);
  void join_lanes() {
    for (Lane& lane : lanes) lane.thread.join();
  }
  void stop_if_drained() {
    if (is_draining && connections.empty()) io.stop();
  }

  HttpOptions options;
  Metrics& metrics;
  HttpHandler handler;
  std::function<void()> on_hangup;

  asio::io_context io{1};
  Tcp::acceptor acceptor{io};
  asio::steady_timer pause{io};
  asio::signal_set signals{io, SIGTERM, SIGINT, SIGHUP};
  std::set<std::shared_ptr<Connection>> connections;
  std::array<char, 16 << 10> received{};
  bool is_draining = false;
  std::array<Lane, kLanes> lanes;
};

// Reads a request, waits for its reply, writes that, and starts again.
class HttpServer::Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Listener& listener, Tcp::socket socket)
      : listener_(listener), socket_(std::move(socket)), deadline_(listener.io) {
    ErrorCode ignored;
    std::ignore = socket_.set_option(Tcp::no_delay(true), ignored);
    std::ignore = socket_.non_blocking(true, ignored);
  }

  void start_request() {
    parser_.emplace();
    parser_->header_limit(kMaxHeaderBytes);
    parser_->body_limit(listener_.options.max_body_bytes);
    is_head_ = false;
    enter(State::reading);
    parse();
  }

  void refuse(int status, std::string_view message) {
    keeps_alive_ = false;
    send(error_reply(status, message));
  }

  // When the server began to wait for this client; the maximum while the client waits for a reply.
  Clock::time_point waiting_since() const {
    return state_ == State::working ? Clock::time_point::max() : since_;
  }

  bool is_idle() const {
    ErrorCode ignored;
    return state_ == State::reading && !parser_->got_some() && socket_.available(ignored) == 0;
  }

  void close() {
    if (caller_) caller_->has_left = true;
    enter(State::closed);
    ErrorCode ignored;
    std::ignore = socket_.close(ignored);
    listener_.connections.erase(shared_from_this());
    listener_.metrics.connections = std::ssize(listener_.connections);
    listener_.stop_if_drained();
  }

 private:
  enum class State { reading, working, writing, lingering, closed };

  // A completion handler that does nothing once the state has changed.
  auto then(void (Connection::*next)(ErrorCode)) {
    return [self = shared_from_this(), turn = turn_, next](ErrorCode error, std::size_t = 0) {
      if (self->turn_ == turn) (*self.*next)(error);
    };
  }

  // A deadline covers a whole request or reply, so a byte now and then does not extend it.
  void enter(State state) {
    state_ = state;
    since_ = Clock::now();
    ++turn_;
    ErrorCode ignored;
    std::ignore = socket_.cancel(ignored);
    deadline_.cancel();
    if (state == State::working || state == State::closed) return;
    const double seconds = state == State::lingering ? 2 : listener_.options.client_timeout;
    deadline_.expires_after(std::chrono::milliseconds(Index(seconds * 1000)));
    deadline_.async_wait(then(&Connection::on_deadline));
  }

  void on_deadline(ErrorCode /*unused*/) {
    if (state_ != State::reading || !parser_->got_some()) return close();
    refuse(408, "The request took longer to arrive than -client_timeout allows.");
  }

  void await_input() { socket_.async_wait(Tcp::socket::wait_read, then(&Connection::on_input)); }

  // Reading goes on while the reply is made, because that is how a disconnect is noticed.
  void on_input(ErrorCode error) {
    std::size_t size = 0;
    if (!error) size = socket_.read_some(asio::buffer(listener_.received), error);
    if (error && error != asio::error::would_block) return close();
    if (state_ != State::lingering) input_.append(listener_.received.data(), size);
    if (state_ == State::reading) return parse();
    if (state_ == State::lingering || input_.size() < kMaxHeaderBytes) await_input();
  }

  void parse() {
    ErrorCode error;
    while (!error && !input_.empty() && !parser_->is_done()) {
      const bool had_header = parser_->is_header_done();
      input_.erase(0, parser_->put(asio::buffer(input_), error));
      if (!error && !had_header && parser_->is_header_done()) error = on_header();
    }
    if (error == http::error::body_limit)
      return refuse(
          413,
          fmt::format(
              "The body has more than -max_body_bytes {}. Send it in parts, or raise that limit.",
              listener_.options.max_body_bytes));
    const bool is_short = error == http::error::need_more;
    if (error == http::error::header_limit || (is_short && input_.size() > kMaxHeaderBytes))
      return refuse(431, "The headers are too long.");
    if (error && !is_short) return refuse(400, "This is not valid HTTP: " + error.message() + ".");
    if (parser_->is_done()) return work();
    await_input();
  }

  ErrorCode on_header() {
    if (parser_->content_length().value_or(0) > std::uint64_t(listener_.options.max_body_bytes))
      return http::error::body_limit;
    ErrorCode error;
    if (boost::beast::iequals(parser_->get()[http::field::expect], "100-continue"))
      asio::write(socket_, asio::buffer(std::string_view("HTTP/1.1 100 Continue\r\n\r\n")), error);
    return error;
  }

  void work() {
    auto message = parser_->release();
    keeps_alive_ = message.keep_alive();
    is_head_ = message.method() == http::verb::head;
    const std::string_view target = message.target();
    const std::size_t mark = std::min(target.find('?'), target.size());
    enter(State::working);
    await_input();

    caller_ = std::make_shared<Caller>();
    caller_->reply = [&io = listener_.io, weak = weak_from_this()](HttpReply reply) {
      asio::post(io, [weak, reply = std::move(reply)]() mutable {
        if (const auto self = weak.lock(); self && self->state_ == State::working)
          self->send(std::move(reply));
      });
    };
    listener_.dispatch({.method = is_head_ ? "GET" : std::string(message.method_string()),
                        .path = std::string(target.substr(0, mark)),
                        .query = std::string(target.substr(std::min(mark + 1, target.size()))),
                        .content_type = std::string(message[http::field::content_type]),
                        .authorization = std::string(message[http::field::authorization]),
                        .host = std::string(message[http::field::host]),
                        .origin = std::string(message[http::field::origin]),
                        .forwarded_protocol = std::string(message["X-Forwarded-Proto"]),
                        .body = std::move(message.body())},
                       caller_);
  }

  void send(HttpReply reply) {
    listener_.metrics.count_reply(reply.status);
    caller_.reset();
    keeps_alive_ = keeps_alive_ && !listener_.is_draining;
    const std::string head = head_of(reply, keeps_alive_);
    output_ = is_head_ ? head : head + std::move(reply.body);
    enter(State::writing);
    asio::async_write(socket_, asio::buffer(output_), then(&Connection::on_sent));
  }

  void on_sent(ErrorCode error) {
    std::string().swap(output_);
    if (error) return close();
    if (keeps_alive_ && !listener_.is_draining) return start_request();
    // Closing with unread input would reset the connection, and could lose the reply.
    std::ignore = socket_.shutdown(Tcp::socket::shutdown_send, error);
    parser_.reset();
    enter(State::lingering);
    await_input();
  }

  Listener& listener_;
  Tcp::socket socket_;
  asio::steady_timer deadline_;
  State state_ = State::reading;
  Clock::time_point since_;
  Index turn_ = 0;
  std::optional<http::request_parser<http::string_body>> parser_;
  std::string input_;
  std::string output_;
  std::shared_ptr<Caller> caller_;
  bool keeps_alive_ = false;
  bool is_head_ = false;
};

void HttpServer::Listener::accept() {
  acceptor.async_accept([this](ErrorCode error, Tcp::socket socket) {
    if (!error) admit(std::move(socket));
    if (is_draining) return;
    if (!error) return accept();
    log::warning("Cannot accept a connection: {}.", error.message());
    pause.expires_after(200ms);
    pause.async_wait([this](ErrorCode) { accept(); });
  });
}

void HttpServer::Listener::admit(Tcp::socket socket) {
  bool has_room = std::ssize(connections) < options.max_connections;
  if (!has_room) {
    const auto slowest = *std::ranges::min_element(connections, {}, &Connection::waiting_since);
    has_room = slowest->waiting_since() < Clock::now() - kPatienceWhenFull;
    if (has_room) slowest->close();
  }
  if (std::ssize(connections) >= options.max_connections + kSpareConnections) return;
  const auto connection = std::make_shared<Connection>(*this, std::move(socket));
  connections.insert(connection);
  metrics.connections = std::ssize(connections);
  if (has_room) return connection->start_request();
  connection->refuse(503, "The server has -max_connections clients. Try again shortly.");
}

void HttpServer::Listener::dispatch(HttpRequest request, const std::shared_ptr<Caller>& caller) {
  const std::size_t bytes = request.body.size() + request.query.size();
  const bool may_unpack = request.path == "/translate_file";
  if (bytes < kSmallRequestBytes && !may_unpack) return handler(request, caller);
  std::size_t number = may_unpack ? kLanes - 1 : 0;
  while (number + 1 < kLanes && bytes >= kSmallRequestBytes << (3 * (number + 1))) ++number;
  Lane& lane = lanes.at(number);
  if (lane.requests >= kMaxWaitingInLane)
    return caller->reply(error_reply(503, "Too many large requests wait. Try again shortly."));
  ++lane.requests;
  asio::post(lane.thread, [this, &lane, request = std::move(request), caller] {
    if (caller->has_left)
      ++metrics.cancelled_requests;
    else
      handler(request, caller);
    --lane.requests;
  });
}

void HttpServer::Listener::await_signal() {
  signals.async_wait([this](ErrorCode error, int signal) {
    if (error) return;
    if (signal == SIGHUP)
      on_hangup();
    else
      drain(/*drops_requests=*/is_draining);
    await_signal();
  });
}

void HttpServer::Listener::drain(bool drops_requests) {
  if (!std::exchange(is_draining, true))
    log::info("Finishing the requests that have begun. Another signal drops them.");
  ErrorCode ignored;
  std::ignore = acceptor.close(ignored);
  for (const auto& connection : std::set(connections))
    if (drops_requests || connection->is_idle()) connection->close();
  stop_if_drained();
}

HttpServer::HttpServer(const HttpOptions& options, Metrics& metrics)
    : listener_(std::make_unique<Listener>(options, metrics)) {
  reserve_descriptors(options.max_connections);
  ErrorCode error;
  const auto address =
      asio::ip::make_address(options.host == "localhost" ? "127.0.0.1" : options.host, error);
  if (error)
    throw InputError("-host takes an address such as 127.0.0.1, 0.0.0.0 or ::1, not '{}'.",
                     options.host);
  try {
    listener_->acceptor = Tcp::acceptor(listener_->io, Tcp::endpoint(address, options.port));
  } catch (const boost::system::system_error& failure) {
    throw InputError("Cannot listen on {} port {}: {}. Choose another -host or -port.",
                     options.host, options.port, failure.code().message());
  }
}

HttpServer::~HttpServer() = default;

std::string HttpServer::url() const {
  const Tcp::endpoint place = listener_->acceptor.local_endpoint();
  const std::string host = place.address().to_string();
  return fmt::format("http://{}:{}/", place.address().is_v6() ? "[" + host + "]" : host,
                     place.port());
}

bool HttpServer::is_on_loopback() const {
  return listener_->acceptor.local_endpoint().address().is_loopback();
}

void HttpServer::run(HttpHandler handler, std::function<void()> on_hangup) {
  listener_->handler = std::move(handler);
  listener_->on_hangup = std::move(on_hangup);
  listener_->accept();
  listener_->await_signal();
  try {
    listener_->io.run();
  } catch (...) {
    listener_->drain(/*drops_requests=*/true);
    listener_->join_lanes();  // Their threads use the handler, which is about to go.
    throw;
  }
  listener_->join_lanes();
}

void HttpServer::drain() {
  asio::post(listener_->io, [this] { listener_->drain(/*drops_requests=*/false); });
}

}  // namespace onmt::serve
