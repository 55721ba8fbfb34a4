#include "web/server.hpp"

#include <arpa/inet.h>
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <unistd.h>

#include <future>

namespace sparkwatch {
namespace {

std::string get(const Server& server, std::string_view target) {
  const std::string url = server.url();
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(std::stoi(url.substr(url.rfind(':') + 1))),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const std::string request = fmt::format("GET {} HTTP/1.0\r\nHost: localhost\r\n\r\n", target);
  std::string response(4096, '\0');
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  const bool sent = connect(client, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
                    write(client, request.data(), request.size()) > 0;
  response.resize(sent ? std::max<ssize_t>(recv(client, response.data(), response.size(), MSG_WAITALL), 0) : 0);
  close(client);
  return response;
}

TEST_CASE("a handler gets its query decoded, and its failure is not shown to the client") {
  const auto echo = [](const Request& request) { return Response{.body = request.query.at("app name")}; };
  const Server server({.listen = {.port = 0}}, {{.path = "/echo", .handler = echo}});
  CHECK(get(server, "/echo?flag&&app+name=a%26b%3D%c3%a9%zz%4").ends_with("\r\n\r\na&b=é%zz%4"));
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
