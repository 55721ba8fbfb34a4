#include "web/server.hpp"

#include <arpa/inet.h>
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <vector>

namespace sparkwatch {
namespace {

std::string round_trip(const Server& server, std::string_view request) {
  const std::string url = server.url();
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(std::stoi(url.substr(url.rfind(':') + 1))),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  std::string response(4096, '\0');
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  const bool sent = connect(client, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
                    write(client, request.data(), request.size()) > 0;
  response.resize(sent ? std::max<ssize_t>(recv(client, response.data(), response.size(), MSG_WAITALL), 0) : 0);
  close(client);
  return response;
}

std::string get(const Server& server, std::string_view target) {
  return round_trip(server, fmt::format("GET {} HTTP/1.0\r\nHost: localhost\r\n\r\n", target));
}

TEST_CASE("a route that accepts POST sees the body, however it is framed, up to the limit") {
  const auto echo = [](const Request& request) {
    return Response{.body = fmt::format("{} {} {}.", request.method, request.body.size(), request.body.substr(0, 5))};
  };
  const Server server({.listen = {.port = 0}},
                      {{.path = "/post", .handler = echo, .accepts_post = true}, {.path = "/get", .handler = echo}});
  const auto post = [&](const std::string& rest, std::string_view path = "/post") {
    return round_trip(server,
                      fmt::format("POST {} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{}", path, rest));
  };
  const std::string chunked = "Transfer-Encoding: chunked\r\n\r\n";
  CHECK(post("Content-Length: 262144\r\n\r\n" + std::string(262144, 'x')).ends_with("POST 262144 xxxxx."));
  CHECK(post(chunked + "2\r\nab\r\n1\r\nc\r\n0\r\n\r\n").ends_with("POST 3 abc."));
  CHECK(post("Content-Length: 262145\r\n\r\n").starts_with("HTTP/1.1 413"));
  CHECK(post(chunked + "40000\r\n" + std::string(0x40000, 'x') + "\r\n1\r\nx\r\n").starts_with("HTTP/1.1 413"));
  CHECK(post(chunked + "1;" + std::string(50'000, 'x')).starts_with("HTTP/1.1 400"));
  CHECK(post("Content-Length: 1\r\n\r\nx", "/get").starts_with("HTTP/1.1 405"));
  CHECK(post("Origin: http://localhost:6274\r\n\r\n").ends_with("POST 0 ."));
  CHECK(post("Origin: https://127.0.0.1.example.com\r\n\r\n").starts_with("HTTP/1.1 403"));
  CHECK(post("Origin: null\r\n\r\n").starts_with("HTTP/1.1 403"));

  const std::string two = round_trip(server,
                                     "POST /post HTTP/1.1\r\nHost: localhost\r\nContent-Length: 3\r\n\r\nGET"
                                     "GET /post HTTP/1.0\r\nHost: localhost\r\n\r\n");
  CHECK(two.find("POST 3 GET.") != std::string::npos);
  CHECK(two.ends_with("GET 0 ."));
}

TEST_CASE("handlers run side by side") {
  constexpr int kRequests = 4;
  std::atomic<int> entered = 0;
  std::promise<void> all_entered;
  const std::shared_future<void> met = all_entered.get_future();
  const auto meet = [&, met](const Request& /*request*/) {
    if (++entered == kRequests) all_entered.set_value();
    return Response{.status = met.wait_for(std::chrono::seconds(20)) == std::future_status::ready ? 200 : 500};
  };
  const Server server({.listen = {.port = 0}}, {{.path = "/meet", .handler = meet}});
  std::vector<std::future<std::string>> answers(kRequests);
  for (auto& answer : answers) answer = std::async(std::launch::async, [&] { return get(server, "/meet"); });
  for (auto& answer : answers) CHECK(answer.get().starts_with("HTTP/1.1 200"));
}

TEST_CASE("a handler gets its query decoded, and its failure is not shown to the client") {
  const auto echo = [](const Request& request) { return Response{.body = request.query.at("app name")}; };
  const Server server({.listen = {.port = 0}}, {{.path = "/echo", .handler = echo}});
  CHECK(get(server, "/echo?flag&&app+name=a%26b%3D%c3%a9+é[|]%2B").ends_with("\r\n\r\na&b=é é[|]+"));
  CHECK(get(server, "/echo?app+name=%zz").starts_with("HTTP/1.1 400"));
  const std::string failed = get(server, "/echo");
  CHECK(failed.starts_with("HTTP/1.1 500"));
  CHECK(failed.find("map::at") == std::string::npos);
}

TEST_CASE("slow requests leave room for a scrape") {
  std::promise<void> entered;
  std::promise<void> released;
  const auto slow = [&](const Request& /*request*/) {
    entered.set_value();
    released.get_future().wait();
    return Response{};
  };
  const Server server({.listen = {.port = 0}, .max_connections = 2},
                      {{"/slow", Access::trusted, slow},
                       {"/metrics", Access::everyone, [](const Request& /*request*/) { return Response{}; }}});
  auto first = std::async(std::launch::async, [&] { return get(server, "/slow"); });
  CHECK(entered.get_future().wait_for(std::chrono::seconds(20)) == std::future_status::ready);
  CHECK(get(server, "/slow").starts_with("HTTP/1.1 503"));
  CHECK(get(server, "/metrics").starts_with("HTTP/1.1 200"));
  released.set_value();
  CHECK(first.get().starts_with("HTTP/1.1 200"));
}

}  // namespace
}  // namespace sparkwatch
