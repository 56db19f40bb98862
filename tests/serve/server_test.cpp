#include <gmock/gmock.h>

#include <atomic>

#include "tests/serve/server_fixture.h"

namespace onmt::testing {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

TEST_F(Server, GivesEachOfManyClientsWhatOnmtTranslateWrites) {
  const std::string flags = "-n_best 2 -min_length 3 -quantize int8 -batch_size 4";
  const std::vector<std::string> lines = lines_of(folder.read("train.en"));
  const auto expected = by_command(flags + " -with_score", folder.read("train.en"));
  RunningServer server(folder, "-model m " + flags);
  std::vector<Client> clients;
  for (const std::string& line : lines)
    clients.emplace_back(server.connect())
        .send(post_of("/translator/translate", R"([{"src": )" + json(line).dump() + "}]"));

  std::vector<std::string> actual;
  for (Client& client : clients)
    for (const json reply = client.receive().json(); const json& found : reply.at(0))
      actual.push_back(
          fmt::format("{}\t{:.4f}", found.value("tgt", ""), found.value("pred_score", 0.)));
  EXPECT_EQ(actual, expected);
  EXPECT_EQ(server.metric("sentences_total"), std::ssize(lines));
}

TEST_F(Server, RepliesAsLuaDoesOrTransposedAsOpenNmtPyDoes) {
  const std::string body = R"([{"src": "The  shirt"}, {"src": ""}, {"src": "Who"}])";
  json lua = RunningServer(folder, "-model m -n_best 2").translate(body).json();
  const RunningServer server(folder, "-model m -n_best 2 -reply_format py -model_ids 100");
  json py = server.translate(body).json();
  ASSERT_EQ(lua.size(), 3);
  ASSERT_EQ(py.size(), 2);
  for (int i = 0; i < 6; ++i) {
    EXPECT_EQ(lua[i / 2][i % 2]["tgt"], py[i % 2][i / 2]["tgt"]);
    EXPECT_EQ(lua[i / 2][i % 2]["n_best"], i % 2 + 1);
    EXPECT_EQ(py[i % 2][i / 2]["n_best"], 2);
  }
  EXPECT_EQ(lua[0][0]["src"], "The shirt");
  EXPECT_EQ(py[0][0]["src"], "The  shirt");
  EXPECT_EQ(lua[1][1]["tgt"], "");
  EXPECT_EQ(server.get("/translator/health").json()["status"], "ok");
  EXPECT_EQ(server.get("/translator/models").json()[0]["model_id"], 100);
}

TEST_F(Server, TakesTermsProtectionAndAttentionPerRequest) {
  folder.write("terms", "shirt\tLeibchen\n");
  RunningServer server(folder, "-model m");
  json reply = server
                   .translate(R"([{"src": "The <b>shirt</b> is %s", "n_best": 3,
                     "glossary": {"shirt": "Leibchen"}, "protect": ["tags", "placeholders"]},
                     {"src": "It is new. Who is old?", "withAttn": true, "split_sentences": true}])")
                   .json();
  const auto expected =
      by_command("-glossary terms -protect tags placeholders -n_best 3", "The <b>shirt</b> is %s");
  for (int rank = 0; rank < 3; ++rank) EXPECT_EQ(reply[0][rank]["tgt"], expected.at(rank));
  EXPECT_THAT(expected[0], HasSubstr("Leibchen"));

  ASSERT_EQ(reply[1].size(), 1);
  json& attended = reply[1][0];
  EXPECT_EQ(attended["src_tokens"].size(), 8);
  EXPECT_EQ(attended["confidences"].size(), attended["tgt_tokens"].size());
  ASSERT_EQ(attended["attn"].size(), attended["tgt_tokens"].size());
  const std::vector<double> last = attended["attn"].back();
  EXPECT_NEAR(last.at(4) + last.at(5) + last.at(6) + last.at(7), 1, 1e-3);
}

TEST_F(Server, AModelsGlossaryServesRequestsWithoutOneAndIsReloaded) {
  folder.write("terms", "shirt\tKittelsch\xFCrze\n");
  const std::string flags = "-encoding windows-1252 -glossary terms";
  RunningServer server(folder, "-model m m -languages en:de fr:de " + flags + " ''");
  const auto answer = [&](const std::string& fields) {
    return server.ask(post_of("/translate", "q=The shirt is new.&target=de&" + fields)).body;
  };
  EXPECT_EQ(server.ask(hello).json()[0][0]["tgt"], by_command(flags, "The shirt is new.").at(0));
  EXPECT_THAT(answer("source=en"), HasSubstr("Kittelschürze"));
  EXPECT_THAT(answer("source=fr"), Not(HasSubstr("Kittel")));
  EXPECT_THAT(answer(R"(source=en&glossary={"new": "taufrisch"})"),
              AllOf(HasSubstr("taufrisch"), Not(HasSubstr("Kittel"))));

  folder.write("terms", "shirt Leibchen\n");
  server.signal(SIGHUP);
  wait_until([&] { return server.has_logged("The earlier version stays"); });
  EXPECT_THAT(answer("source=en"), HasSubstr("Kittelschürze"));
  folder.write("terms", "shirt\tLeibchen\n");
  server.signal(SIGHUP);
  wait_until([&] { return answer("source=en").find("Leibchen") != std::string::npos; });

  expect_refusal("onmt-server -port 0 -model m m -glossary terms", "one for each model");
}

TEST_F(Server, RefusesBadRequestsInJsonAndGoesOn) {
  RunningServer server(folder,
                       "-model m -max_body_bytes 9000 -max_source_length 3 -max_request_tokens 4");
  expect_error(server.translate("[{"), 400, "JSON");
  expect_error(server.translate(std::string(4400, '[') + std::string(4400, ']')), 400, "a list");
  expect_error(server.translate(R"([{"src": 1}])"), 400, "'src'");
  expect_error(server.translate(R"([{"src": "a", "n_best": 6}])"), 400, "-beam_size");
  expect_error(server.translate(R"([{"src": "a", "glossary": {"a": ""}}])"), 400, "lacks a side");
  expect_error(server.translate(R"([{"src": "a", "id": 7}])"), 404, "-model_ids are 1");
  EXPECT_EQ(server.translate(R"([{"src": "a b c d"}])").status, 200);  // It is divided.
  expect_error(server.translate(R"([{"src": "a b c"}, {"src": "a b"}])"), 413, "-max_request");
  expect_error(server.translate(R"([{"src": ")" + std::string(65, 'a') + "\"}]"), 413, "16 bytes");
  expect_error(server.translate(std::string(9001, ' ')), 413, "-max_body_bytes");
  const std::string chunked = "POST /translator/translate HTTP/1.1\r\nTransfer-Encoding: chunked";
  expect_error(server.ask(chunked + "\r\n\r\nffff\r\n"), 413, "-max_body_bytes");
  expect_error(server.get("/" + std::string(20000, 'a')), 431, "too long");
  expect_error(server.ask("nonsense\r\n\r\n"), 400, "HTTP");
  expect_error(server.get("/translate"), 405, "POST");
  expect_error(server.get("/m_best.safetensors"), 404, "no such route");
  EXPECT_EQ(server.ask(chunked + "\r\n\r\n1\r\n[\r\n1\r\n]\r\n0\r\n\r\n").body, "[]");
}

TEST_F(Server, WantsItsKeyExceptForThePageAndHealth) {
  folder.write("key", "secret\n");
  RunningServer server(folder, "-model m -languages en:de -api_key_file key");
  const std::string form = "q=a&source=auto&target=de";
  for (const Reply& reply : {server.ask(hello), server.get("/metrics"),
                             server.ask(post_of("/translate", form + "&api_key=secretsecret"))})
    expect_error(reply, 403, "API key");
  EXPECT_EQ(server.ask(post_of("/translate", form + "&api_key=secret")).status, 200);
  EXPECT_EQ(server.ask(post_of("/translate", form, "Authorization: Bearer secret\r\n")).status,
            200);
  EXPECT_THAT(server.get("/").head, HasSubstr("Content-Security-Policy: default-src 'none'"));
  const json paths = server.get("/openapi.json").json()["paths"];
  for (const auto& [path, methods] : paths.items())
    if (methods.contains("get") && !path.ends_with('}')) {
      EXPECT_EQ(server.get(path).status, methods["get"].contains("security") ? 200 : 403) << path;
    }
}

TEST_F(Server, KeepsOtherSitesOutOnLoopbackWithoutAKey) {
  const auto status = [](const RunningServer& server, const std::string& host,
                         const std::string& origin = "") {
    const std::string headers =
        "Host: " + host + (origin.empty() ? "" : "\r\nOrigin: " + origin) + "\r\n";
    return server.ask(post_of("/translator/translate", "[]", headers)).status;
  };
  const RunningServer plain(folder, "-model m");
  for (const std::string host : {"127.0.0.1:7784", "LocalHost:80", "[::1]:7784", "mt.localhost"})
    EXPECT_EQ(status(plain, host, "http://" + host), 200) << host;
  for (const char* host :
       {"example.org", "127.0.0.1.example.org:80", "localhost.example", "0.0.0.0"})
    EXPECT_EQ(status(plain, host), 421) << host;
  for (const char* origin : {"https://example.org", "null", "http://localhost:3000"})
    EXPECT_EQ(status(plain, "localhost:7784", origin), 403) << origin;

  const RunningServer proxied(folder, "-model m -allowed_hosts https://MT.example.org/");
  EXPECT_EQ(status(proxied, "mt.example.org"), 200);
  EXPECT_EQ(status(proxied, "127.0.0.1:7784", "https://mt.example.org"), 200);
  EXPECT_EQ(status(proxied, "example.org"), 421);
  EXPECT_EQ(status(RunningServer(folder, "-model m -allowed_hosts '*'"), "example.org", "null"),
            200);
}

TEST_F(Server, ChargesForTermsAndLimitsThemInOneSentence) {
  const RunningServer server(folder, "-model m -max_request_tokens 100");
  const auto with_term = [&](int matches, const std::string& term) {
    std::string text;
    for (int i = 0; i < matches; ++i) text += "shirt ";
    return server.translate(json::array({{{"src", text}, {"glossary", {{"shirt", term}}}}}).dump());
  };
  EXPECT_EQ(with_term(5, "a").status, 200);
  expect_error(with_term(20, "a"), 413, "fewer terms");
  expect_error(with_term(40, "a b c d e f g"), 413, "one sentence");
}

TEST_F(Server, RefusesWrongOptions) {
  const std::string start = "onmt-server -port 0 -model m ";
  expect_refusal("ONMT_API_KEY= " + start, "no usable key");
  expect_refusal(start + "-languages de-en", "de:en");
  expect_refusal(start + "m -model_ids 1", "one for each model");
  expect_refusal(start + "train.en", "'train.en'");
}

TEST_F(Server, RefusesWorkWhileFullAndCancelsThatOfAClientWhoLeaves) {
  RunningServer server(folder, "-model m -max_request_tokens 5 -max_queued_tokens 5 " + endless);
  for (int round = 1; round <= 2; ++round) {
    {
      Client client = server.connect();
      client.send(hello);
      wait_until([&] { return server.metric("queued_tokens") == 4; });
      expect_error(server.ask(hello), 503, "queue is full");
    }
    wait_until([&] { return server.metric("cancelled_requests_total") == round; });
    EXPECT_EQ(server.metric("queued_tokens"), 0);
  }
}

TEST_F(Server, LetsNoSlowClientKeepOthersOut) {
  RunningServer server(folder, "-model m -max_connections 1 -client_timeout 1000");
  Client slow = server.connect();
  slow.send(hello.substr(0, 20));
  wait_until([&] { return server.ask(hello).status == 200; });
  EXPECT_EQ(slow.receive().status, 0);

  const RunningServer impatient(folder, "-model m -client_timeout 1");
  expect_error(impatient.ask(hello.substr(0, 20)), 408, "-client_timeout");
}

TEST_F(Server, ReplacesAModelWithoutDroppingARequest) {
  succeed(train + "-save_model other -end_epoch 1 -seed 7 && cp m_best.safetensors live");
  RunningServer server(folder, "-model live other");
  const std::string before = server.ask(hello).body;
  const std::string after = server.translate(R"([{"src": "The shirt is new.", "id": 2}])").body;
  ASSERT_NE(before, after);

  std::jthread traffic([&](const std::stop_token& stop) {
    for (Client client = server.connect(); !stop.stop_requested();)
      ASSERT_THAT(client.send(hello).receive().body, ::testing::AnyOf(before, after));
  });
  succeed("truncate -s 100 live");
  wait_until([&] { return server.has_logged("earlier version stays"); });
  EXPECT_EQ(server.ask(hello).body, before);
  succeed("cp other_best.safetensors live");
  wait_until([&] { return server.metric("reloads_total") == 1; });
  EXPECT_EQ(server.ask(hello).body, after);
  server.signal(SIGHUP);
  wait_until([&] { return server.metric("reloads_total") == 3; });
}

TEST_F(Server, FinishesTheRequestsThatHaveBegunOnSigterm) {
  RunningServer server(folder, "-model m");
  Client idle = server.connect(), busy = server.connect();
  EXPECT_EQ(idle.send(hello + hello).receive().status, 200);
  const std::string expected = idle.receive().body;
  const std::size_t gap = hello.find("\r\n\r\n");
  EXPECT_EQ(busy.send(hello.substr(0, gap) + "\r\nExpect: 100-continue\r\n\r\n").receive().status,
            100);
  server.signal(SIGTERM);
  EXPECT_EQ(idle.receive().status, 0);
  EXPECT_THROW(server.connect(), Error);
  EXPECT_EQ(busy.send(hello.substr(gap + 4)).receive().body, expected);
  EXPECT_EQ(server.exit_status(), 0) << server.log();
}

TEST_F(Server, DropsItsWorkOnASecondSignal) {
  RunningServer server(folder, "-model m " + endless);
  Client client = server.connect();
  client.send(hello);
  wait_until([&] { return server.metric("queued_tokens") > 0; });
  server.signal(SIGTERM);
  wait_until([&] { return server.has_logged("Finishing"); });
  server.signal(SIGINT);
  EXPECT_EQ(client.receive().status, 0);
  EXPECT_EQ(server.exit_status(), 0) << server.log();
}

}  // namespace
}  // namespace onmt::testing
