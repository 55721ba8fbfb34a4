find_package(SQLiteCpp REQUIRED GLOBAL)
find_package(SQLite3 REQUIRED GLOBAL)
sparkwatch_layer(store PUBLIC sparkwatch_model SQLiteCpp SQLite::SQLite3)
