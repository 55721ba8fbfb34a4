#include "model/redaction.hpp"

#include <doctest/doctest.h>

#include <ctime>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/text.hpp"

namespace sparkwatch {
namespace {

// Each secret has `hunter` in it, and `2x` after whatever might be taken for its end.
const std::vector<std::pair<std::string, std::string>> kSpellings{
    {"OPTIONS (user 'app', password 'hunter2x', dbtable 't')", "OPTIONS (user 'app', password '***', dbtable 't')"},
    {"OPTIONS (PASSWORD = \"hunter'2x\")", "OPTIONS (PASSWORD = \"***\")"},
    {"OPTIONS (password'hunter2x')", "OPTIONS (password'***')"},
    {"OPTIONS (`sfPassword`\n  'hunter\\'2x')", "OPTIONS (`sfPassword`\n  '***')"},
    {"OPTIONS (pwd 'hunter''2x', a 'b')", "OPTIONS (pwd '***', a 'b')"},
    {"OPTIONS (pem_private_key r'hunter' '2x')", "OPTIONS (pem_private_key r'***')"},
    {"TBLPROPERTIES ('fs.s3a.secret.key'='hunter2x', 'a'='b')", "TBLPROPERTIES ('fs.s3a.secret.key'='***', 'a'='b')"},
    {"('fs.azure.account.key.a.dfs.core.windows.net' 'hunter2x')",
     "('fs.azure.account.key.a.dfs.core.windows.net' '***')"},
    {R"(.option("apiKey", "hunter2x"))", R"(.option("apiKey", "***"))"},
    {R"({"client_secret":"hunter2x","a":1})", R"({"client_secret":"***","a":1})"},
    {R"("Module required password=\"hunter2x\";")", R"("Module required password=\"***\";")"},
    {"Map(user -> app, token -> hunter, 2x, a -> b)", "Map(user -> app, token -> ***, a -> b)"},
    {"Map(password -> hunter)2x), Append", "Map(password -> ***), Append"},
    {"[password=hunter 2x, path=/a], Overwrite", "[password=***, path=/a], Overwrite"},
    {"Server=db;Pwd={hunter;2x};Port=1", "Server=db;Pwd=***;Port=1"},
    {"AccountName=a;AccountKey=hunter/2x==;Suffix=b", "AccountName=a;AccountKey=***;Suffix=b"},
    {"load.py --password hunter2x --day 3", "load.py --password *** --day 3"},
    {"Authorization: Basic hunter2x", "Authorization: ***"},
    {"header Bearer hunter.2x.abc sent", "header Bearer *** sent"},
    {"CREATE USER a IDENTIFIED BY 'hunter2x'", "CREATE USER a IDENTIFIED BY ***"},
    {"Filter (api_key#3 = hunter2x)", "Filter (api_key#3 = ***)"},
    {"[EqualTo(password,hunter2x), EqualTo(a,b)]", "[EqualTo(password,***), EqualTo(a,b)]"},
    {"url 'jdbc:derby:memory:shop;user=app;x=hunter 2x', a 'b'", "url 'jdbc:derby:memory:shop;***', a 'b'"},
    {"jdbc:postgresql://db:5432/shop?x=hunter&y=2x next", "jdbc:postgresql://db:5432/shop?*** next"},
    {"jdbc:mysql://app:hunter@2x@db/shop", "jdbc:mysql://***@db/shop"},
    {"jdbc:oracle:thin:app/hunter2x@//db:1521/shop", "jdbc:oracle:thin:***@//db:1521/shop"},
    {"jdbc:teradata://db/USER=a,PASSWORD=hunter2x,TMODE=ANSI", "jdbc:teradata://db/USER=a,PASSWORD=***,TMODE=ANSI"},
    {"(1 paths)[s3a://AKIA:hunter/2x@bucket/a]", "(1 paths)[s3a://***@bucket/a]"},
    {"https://hunter2x@git.example.com/a", "https://***@git.example.com/a"},
    {"[wasbs://c@a.net/p?sv=1&x=hunter%2x, s3://b/c]", "[wasbs://c@a.net/p?***, s3://b/c]"},
    {"aes_encrypt(concat(a, ','), 'hunter,2x') AS b", "aes_encrypt(concat(a, ','), ***) AS b"},
    {"try_aes_decrypt(aes_encrypt(a, X'hunter'), unhex('2x'))", "try_aes_decrypt(aes_encrypt(a, ***), ***)"},
    {"Utils.aesEncrypt(cast(a#1 as binary), 0xhunter2x, GCM, DEFAULT, 0x)",
     "Utils.aesEncrypt(cast(a#1 as binary), ***, GCM, DEFAULT, 0x)"},
    {"staticinvoke(class U, BinaryType, aesDecrypt, a#1, 0xhunter2x, ECB, PKCS)",
     "staticinvoke(class U, BinaryType, aesDecrypt, a#1, ***, ECB, PKCS)"},
    {"[aes_encrypt(a, hunter), 2x, GCM, DEFAULT, , )#7]", "[aes_encrypt(a, ***, GCM, DEFAULT, , )#7]"},
    {"exceeded with url: /geocode?a=1&x=hunter2x (Caused by", "exceeded with url: /geocode?*** (Caused by"},
    {"bad header X-Api-Key:hunter2x sent", "bad header X-Api-Key:*** sent"},
    {"<password>hunter 2x</password>", "<password>***</password>"},
    {"{'auth': ('etl', 'hunter2x')}", "{'auth': ***}"},
    {"OPTIONS (dbpass 'hunter', userPass 'hunter', tokenValue 'hunter', privateKeyContent 'hunter')",
     "OPTIONS (dbpass '***', userPass '***', tokenValue '***', privateKeyContent '***')"},
    {"DECLARE VARIABLE db_password STRING DEFAULT 'hunter2x'", "DECLARE VARIABLE db_password STRING DEFAULT '***'"},
    {"/* a=b */ set my.setting = hunter 2x", "/* a=b */ set my.setting =***"},
};

TEST_CASE("a credential is masked however it is spelled") {
  for (const auto& [text, masked] : kSpellings) {
    CHECK(redacted(text) == masked);
    CHECK(redacted(masked) == masked);
  }
}

TEST_CASE("a credential is masked wherever its text is cut off") {
  for (const auto& spelling : kSpellings) {
    // Until its `@`, a login without a password cannot be told from a host.
    if (spelling.first.starts_with("https://hunter") || contains(spelling.first, "Bearer")) continue;
    for (size_t length = 0; length < spelling.first.size(); ++length) {
      const std::string masked = redacted(spelling.first.substr(0, length) + "...");
      CHECK_MESSAGE(!contains(masked, "hunter"), masked);
    }
  }
}

TEST_CASE("ordinary literals, columns and paths are not masked") {
  for (const std::string_view text : {
           "SELECT token, password FROM a JOIN b ON a.token = b.token AND a.password=b.password WHERE day = '2024'",
           "WHERE secretary = 'Ann' AND token_count = 5 AND join_key = 'x' AND note LIKE '%password' AND a = 'b'",
           "HashAggregate(keys=[token#1, api_key#2], functions=[count(1)])",
           "Filter ((token#1 = the) AND (password#2 = password#3))",
           "PushedFilters: [IsNotNull(password), EqualTo(token,the)], ReadSchema: struct<password:string,token:int>",
           "[password: string, token: bigint]",
           "[abfss://data@lake.dfs.core.windows.net/a, hdfs://nn:8020/u/ann@corp/day=0?/hour=1, file:///a/b]",
           "jdbc:oracle:thin:@db:1521:shop and jdbc:mysql://a:3306,b:3306/shop and http://[::1]:80/a",
           "aesEncrypt(a#1, key#2, GCM, DEFAULT), decrypt(a#1), b#2",
           "UPDATE t SET a = 'b'",
           "struct<token:decimal(9,2),secret:date> from http://auth:8080/a, load at credentials.py:12, bypass = 'a'",
       }) {
    CHECK(redacted(text) == text);
  }
}

TEST_CASE("further patterns mask their match, or the value that it names") {
  Redactor redactor;
  CHECK_FALSE(redactor.add("(", Redactor::Target::text));
  REQUIRE(redactor.add(R"(\d{3}-\d{4}|z*)", Redactor::Target::text));
  REQUIRE(redactor.add("(?i)url", Redactor::Target::name));
  REQUIRE(redactor.add("pin|sk_[a-z]+", Redactor::Target::name_or_text));
  std::string text = "SELECT url, 555-0100, 'sk_live' OPTIONS (dbUrl 'a', door.pin 'b', c 'd')";
  redactor.redact(text);
  CHECK(text == "SELECT url, ***, '***' OPTIONS (dbUrl '***', door.pin '***', c 'd')");
}

TEST_CASE("masking takes time in proportion to the text") {
  for (const std::string_view piece : {"aes_encrypt(", "a://", "a://b:", "jdbc:", "'jdbc:a;", "password", "token ",
                                       "pwd=(", "token,", "hmac(a,", "/*", "a://b,", "jdbc:oracle:a:\"", "token= "}) {
    std::string text;
    while (text.size() < 200'000) text += piece;
    const std::clock_t start = std::clock();
    CHECK_FALSE(redacted(text).empty());
    CHECK_MESSAGE(std::clock() - start < 2 * CLOCKS_PER_SEC, piece);
  }
}

}  // namespace
}  // namespace sparkwatch
