#include "report/json_document.hpp"

#include "api/json_writer.hpp"

namespace sparkwatch {

void close_json_document(const Report& report) {
  if (report.applications == 0) report.outlet.write(kJsonOpening);
  if (report.unread.empty()) return report.outlet.write("]}\n");
  JsonWriter json;
  json.begin_array();
  for (const InputProblem& problem : report.unread) {
    json.begin_object().member("path", problem.path).member("cause", problem.cause).end_object();
  }
  report.outlet.write(R"(],"unread":)" + json.end_array().take() + "}\n");
}

}  // namespace sparkwatch
