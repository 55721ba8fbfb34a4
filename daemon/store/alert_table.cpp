#include "store/alert_table.hpp"

#include "store/database.hpp"

namespace sparkwatch {

AlertRows load_alerts(Database& database) {
  AlertRows alerts;
  const auto rows = database.query("SELECT peer, key, json FROM alerts");
  while (rows->executeStep()) {
    alerts[{rows->getColumn(0).getString(), rows->getColumn(1).getInt64()}] = rows->getColumn(2).getString();
  }
  return alerts;
}

void save_alerts(Database& database, const AlertRows& changes) {
  for (const auto& [place, json] : changes) {
    if (json.empty()) {
      database.execute("DELETE FROM alerts WHERE peer = ? AND key = ?", place.first, place.second);
    } else {
      database.execute("INSERT INTO alerts VALUES (?1, ?2, ?3) ON CONFLICT (peer, key) DO UPDATE SET json = ?3",
                       place.first, place.second, json);
    }
  }
}

}  // namespace sparkwatch
