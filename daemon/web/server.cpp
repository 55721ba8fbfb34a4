#include "web/server.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <cstring>
#include <list>
#include <thread>

#include "web/http_message.hpp"
#include "web/router.hpp"

namespace sparkwatch {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using Error = boost::system::error_code;
// One handler type for every operation keeps Asio's templates, and the build, small.
using Completion = std::function<void(Error, size_t)>;

std::shared_ptr<asio::ssl::context> load_tls(const ServerOptions& options) {
  if (options.tls_certificate_file.empty()) return nullptr;
  auto tls = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(tls->native_handle(), TLS1_2_VERSION);
  // Otherwise OpenSSL asks the terminal for an encrypted key's passphrase.
  SSL_CTX_set_default_passwd_cb(tls->native_handle(), [](char*, int, int, void*) { return 0; });
  const auto require = [](bool loaded, const std::string& path, std::string_view expected) {
    if (loaded) return;
    ERR_clear_error();
    if (access(path.c_str(), R_OK) != 0)
      throw std::runtime_error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
    throw std::runtime_error(fmt::format("{} is not {}", path, expected));
  };
  const std::string& certificate = options.tls_certificate_file;
  const std::string& key = options.tls_key_file;
  require(SSL_CTX_use_certificate_chain_file(tls->native_handle(), certificate.c_str()) == 1, certificate,
          "a PEM certificate");
  require(SSL_CTX_use_PrivateKey_file(tls->native_handle(), key.c_str(), SSL_FILETYPE_PEM) == 1 &&
              SSL_CTX_check_private_key(tls->native_handle()) == 1,
          key, "the unencrypted PEM key of " + certificate);
  return tls;
}

bool is_yet_to_be_generated(const std::string& path) {
  return !path.empty() && access(path.c_str(), F_OK) != 0 && errno == ENOENT;
}

std::shared_ptr<Credentials> load_credentials(const ServerOptions& options) {
  if (options.credentials_file.empty() && options.password_file.empty()) return nullptr;
  return std::make_shared<Credentials>(options.credentials_file, options.password_file);
}

tcp::acceptor listen_on(asio::io_context& io, const ListenAddress& address) {
  try {
    const auto found =
        tcp::resolver(io).resolve(address.host, std::to_string(address.port), tcp::resolver::numeric_service);
    // For `localhost`, IPv4 is what every client can reach.
    const auto ipv4 =
        std::find_if(found.begin(), found.end(), [](const auto& entry) { return entry.endpoint().address().is_v4(); });
    return {io, (ipv4 == found.end() ? found.begin() : ipv4)->endpoint()};
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error(fmt::format("cannot listen on {}: {}", address.text(), error.code().message()));
  }
}

// However many clients connect, most descriptors stay free for logs, the state and alerts.
int64_t connection_limit(int64_t configured) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const auto affordable = static_cast<int64_t>(files.rlim_cur / 4);
  if (configured > affordable) {
    spdlog::warn("serving at most {} connections, a quarter of the limit on open files (ulimit -n)", affordable);
  }
  return std::min(configured, affordable);
}

// What connections share. Handlers run on the two pools, and all else on the one I/O thread.
struct Site {
  Router router;
  std::chrono::milliseconds timeout;
  int64_t trusted_slots;  // fewer than the connections, so that slow requests always leave room for a scrape
  asio::thread_pool open_pool{1};
  asio::thread_pool trusted_pool{4};
};

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, std::shared_ptr<asio::ssl::context> tls, Site& site)
      : site_(site), socket_(std::move(socket)), deadline_(socket_.get_executor()), tls_context_(std::move(tls)) {}

  void start() {
    restart_deadline();
    if (!tls_context_) return read_request();
    tls_.emplace(socket_, *tls_context_);
    tls_->async_handshake(asio::ssl::stream_base::server, [self = shared_from_this()](Error error) {
      if (!error) self->read_request();
    });
  }

  void close() {
    Error ignored;
    socket_.close(ignored);
  }

  [[nodiscard]] bool is_open() const { return socket_.is_open(); }
  // Orders connections by which to drop first: the longest idle, and one that awaits a handler last.
  [[nodiscard]] auto eviction_order() const { return std::pair(in_handler_, deadline_.expiry()); }
  [[nodiscard]] bool in_handler() const { return in_handler_; }

 private:
  void restart_deadline() {
    deadline_.expires_after(site_.timeout);
    deadline_.async_wait([weak = weak_from_this()](Error error) {
      if (const auto self = weak.lock(); self && !error && !self->in_handler_) self->close();
    });
  }

  void read_request() {
    if (auto request = requests_.next()) return answer(*std::move(request));
    receive([self = shared_from_this()](Error error, size_t size) {
      if (error) return;
      self->requests_.add(self->chunk_.data(), size);
      self->read_request();
    });
  }

  void receive(Completion done) {
    if (tls_) return tls_->async_read_some(asio::buffer(chunk_), std::move(done));
    socket_.async_read_some(asio::buffer(chunk_), std::move(done));
  }

  void answer(Incoming request) {
    in_handler_ = true;
    Error gone;
    request.raw.peer = socket_.remote_endpoint(gone).address().to_string();
    const bool trusted = site_.router.is_trusted(request.raw);
    holds_slot_ = trusted && site_.trusted_slots > 0;
    site_.trusted_slots -= holds_slot_ ? 1 : 0;
    if (trusted && !holds_slot_) request.rejection = {.status = 503, .body = "Too many requests are waiting.\n"};
    asio::thread_pool& pool = holds_slot_ ? site_.trusted_pool : site_.open_pool;
    asio::post(pool, [self = shared_from_this(), request = std::move(request), io = socket_.get_executor()]() mutable {
      self->sending_ =
          response_bytes(request, request.rejection ? *request.rejection : self->site_.router.answer(request.raw));
      asio::post(io, [self = std::move(self), keep_alive = request.keep_alive] { self->send(keep_alive); });
    });
  }

  void send(bool keep_alive) {
    in_handler_ = false;
    site_.trusted_slots += holds_slot_ ? 1 : 0;
    restart_deadline();
    Completion done = [self = shared_from_this(), keep_alive](Error error, size_t /*size*/) {
      self->sending_ = std::string();
      if (error) return;
      if (!keep_alive) return self->hang_up();
      self->restart_deadline();
      self->read_request();
    };
    if (tls_) return asio::async_write(*tls_, asio::buffer(sending_), std::move(done));
    asio::async_write(socket_, asio::buffer(sending_), std::move(done));
  }

  // Closing with bytes unread would reset the connection, and the client could lose the response.
  void hang_up() {
    if (tls_) return tls_->async_shutdown([self = shared_from_this()](Error /*error*/) {});
    Error ignored;
    socket_.shutdown(tcp::socket::shutdown_send, ignored);
    discard_input();
  }

  void discard_input() {
    receive([self = shared_from_this()](Error error, size_t /*size*/) {
      if (!error) self->discard_input();
    });
  }

  Site& site_;
  tcp::socket socket_;
  asio::steady_timer deadline_;
  std::shared_ptr<asio::ssl::context> tls_context_;
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  std::array<char, 4096> chunk_{};
  RequestReader requests_;
  std::string sending_;
  bool in_handler_ = false;
  bool holds_slot_ = false;
};

}  // namespace

class Server::Listener {
 public:
  Listener(ServerOptions options, std::vector<Route> routes)
      : options_(std::move(options)),
        max_connections_(connection_limit(options_.max_connections)),
        acceptor_(listen_on(io_, options_.listen)),
        bound_(acceptor_.local_endpoint()),
        site_{Router(std::move(routes), options_, bound_.address().is_loopback()), options_.timeout,
              (max_connections_ + 1) / 2} {
    reload();
    accept();
    thread_ = std::thread([this] { io_.run(); });
  }

  ~Listener() {
    io_.stop();
    thread_.join();
  }

  void reload() {
    auto tls = load_tls(options_);
    if (is_yet_to_be_generated(options_.password_file)) generate_password(options_.password_file);
    site_.router.set_credentials(load_credentials(options_));
    const std::scoped_lock lock(tls_mutex_);
    tls_ = std::move(tls);
  }

  [[nodiscard]] std::string url() const {
    return fmt::format("{}://{}", options_.tls_certificate_file.empty() ? "http" : "https",
                       ListenAddress{.host = options_.listen.host, .port = bound_.port()}.text());
  }

  [[nodiscard]] const Router& router() const { return site_.router; }

 private:
  void accept() {
    acceptor_.async_accept([this](Error error, tcp::socket socket) {
      if (error) {
        // Out of descriptors, most likely. Trying again at once would spin.
        pause_.expires_after(std::chrono::milliseconds(100));
        return pause_.async_wait([this](Error /*error*/) { accept(); });
      }
      socket.set_option(tcp::no_delay(true), error);  // or an answer's last bytes can wait 40 ms for an ACK
      if (make_room()) {
        const std::scoped_lock lock(tls_mutex_);
        const auto connection = std::make_shared<Connection>(std::move(socket), tls_, site_);
        connections_.push_back(connection);
        connection->start();
      }
      accept();
    });
  }

  // Idle clients are dropped, so that they cannot lock out a scrape.
  bool make_room() {
    connections_.remove_if([](const auto& weak) { return weak.expired() || !weak.lock()->is_open(); });
    if (std::ssize(connections_) < max_connections_) return true;
    const auto evicted =
        std::ranges::min(connections_, {}, [](const auto& weak) { return weak.lock()->eviction_order(); }).lock();
    if (!evicted->in_handler()) evicted->close();
    return !evicted->is_open();
  }

  const ServerOptions options_;
  const int64_t max_connections_;
  asio::io_context io_;
  tcp::acceptor acceptor_;
  const tcp::endpoint bound_;
  asio::steady_timer pause_{io_};
  Site site_;
  std::mutex tls_mutex_;
  std::shared_ptr<asio::ssl::context> tls_;
  std::list<std::weak_ptr<Connection>> connections_;
  std::thread thread_;
};

Server::Server(const ServerOptions& options, std::vector<Route> routes)
    : listener_(std::make_unique<Listener>(options, std::move(routes))) {}

Server::~Server() = default;

std::string Server::url() const { return listener_->url(); }

bool Server::serves_trusted_routes() const { return listener_->router().serves_trusted_routes(); }

void Server::reload() { listener_->reload(); }

void check_server_files(const ServerOptions& options) {
  load_tls(options);
  ServerOptions existing = options;
  if (is_yet_to_be_generated(options.password_file)) existing.password_file.clear();
  load_credentials(existing);
}

}  // namespace sparkwatch
