#include <mutex>

#include "tests/import/pretrained_fixture.h"
#include "tests/serve/running_server.h"

namespace onmt::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

// Serves one model, owner/tiny, on the loopback interface. As the real hub does, it redirects the
// weights to another host name.
class LoopbackHub {
 public:
  static constexpr std::string_view kCommit = "0123456789abcdef0123456789abcdef01234567";

  struct Faults {
    int busy_replies = 0;
    int cut_downloads = 0;  // These end after 1,000 bytes.
    bool corrupts_weights = false;
  };

  LoopbackHub(const ScratchFolder& folder, Faults faults)
      : folder_(folder), faults_(faults), socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* general = reinterpret_cast<sockaddr*>(&address);
    if (bind(socket_.get(), general, size) != 0 || listen(socket_.get(), 8) != 0 ||
        getsockname(socket_.get(), general, &size) != 0)
      throw Error("Cannot listen: {}", system_reason());
    port_ = ntohs(address.sin_port);
    thread_ = std::jthread([this] { serve(); });
  }
  LoopbackHub(const LoopbackHub&) = delete;
  LoopbackHub& operator=(const LoopbackHub&) = delete;
  ~LoopbackHub() { shutdown(socket_.get(), SHUT_RDWR); }

  std::string variables() const { return fmt::format("HF_ENDPOINT=http://127.0.0.1:{}", port_); }
  std::vector<std::string> take_requests() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(requests_, {});
  }

 private:
  void serve() {
    for (FileDescriptor client;
         (client = FileDescriptor(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)))
             .is_open();) {
      std::string request;
      for (char byte = 0; !request.ends_with("\r\n\r\n") && recv(client.get(), &byte, 1, 0) == 1;)
        request += byte;
      const std::scoped_lock lock(mutex_);
      const std::string reply = reply_to(requests_.emplace_back(request));
      send(client.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
      shutdown(client.get(), SHUT_WR);
    }
  }

  std::string reply_to(const std::string& request) {
    const auto head = [](int status, const std::string& headers, std::size_t size = 0) {
      return fmt::format("HTTP/1.1 {} X\r\nX-Repo-Commit: {}\r\n{}Content-Length: {}\r\n\r\n",
                         status, kCommit, headers, size);
    };
    if (faults_.busy_replies-- > 0) return head(503, "");
    const std::string path =
        request.substr(request.find('/'), request.find(" HTTP") - request.find('/'));
    const std::string file = "t5" + path.substr(path.rfind('/'));
    const bool is_storage = path.starts_with("/storage/");
    if (!is_storage && !path.starts_with("/owner/tiny/resolve/")) return head(401, "");
    if (!std::filesystem::exists(folder_.path(file))) return head(404, "");

    std::string bytes = folder_.read(file);
    const bool is_large = file.ends_with(".safetensors");
    const std::string etag =
        run(folder_,
            is_large ? "sha256sum " + file
                     : fmt::format("(printf 'blob {}\\0'; cat {}) | sha1sum", bytes.size(), file))
            .out.substr(0, is_large ? 64 : 40);
    if (is_large && !is_storage)
      return head(302, fmt::format("X-Linked-Etag: \"{}\"\r\nX-Linked-Size: {}\r\n"
                                   "Location: http://localhost:{}/storage/model.safetensors\r\n",
                                   etag, bytes.size(), port_));
    if (request.starts_with("HEAD")) return head(200, "ETag: \"" + etag + "\"\r\n", bytes.size());

    if (is_large && faults_.corrupts_weights) ++bytes.back();
    const std::size_t range = request.find("bytes=");
    const std::size_t first =
        range == std::string::npos ? 0 : std::stoul(request.substr(range + 6));
    const std::string part =
        fmt::format("Content-Range: bytes {}-{}/{}\r\n", first, bytes.size() - 1, bytes.size());
    return head(first > 0 ? 206 : 200, first > 0 ? part : "", bytes.size() - first) +
           bytes.substr(first, is_large && faults_.cut_downloads-- > 0 ? 1000 : bytes.size());
  }

  const ScratchFolder& folder_;
  Faults faults_;
  FileDescriptor socket_;
  int port_ = 0;
  std::mutex mutex_;
  std::vector<std::string> requests_;
  std::jthread thread_;
};

class Hub : public PretrainedFixture {
 protected:
  void start(LoopbackHub::Faults faults = {}) {
    environment = hub.emplace(folder, faults).variables();
  }

  std::optional<LoopbackHub> hub;
  const std::string cache = "cache/huggingface/hub/models--owner--tiny/";
  const std::string from_hub = translate + "hf:owner/tiny " + english_to_german;
};

TEST_F(Hub, FetchesOnceIntoTheStandardCacheAndShowsTheLicence) {
  folder.write("t5/README.md", "---\nlicense: cc-by-nc-4.0\n---\n");
  start();
  const Outcome first = succeed(from_hub);
  EXPECT_THAT(first.err, HasSubstr("cc-by-nc-4.0, which forbids commercial use"));
  EXPECT_EQ(folder.read(cache + "refs/main"), LoopbackHub::kCommit);
  EXPECT_EQ(
      folder.read(fmt::format("{}snapshots/{}/model.safetensors", cache, LoopbackHub::kCommit)),
      folder.read("t5/model.safetensors"));
  hub->take_requests();

  EXPECT_EQ(succeed(from_hub).out, first.out);
  EXPECT_EQ(translation(fmt::format("hf:owner/tiny@{}", LoopbackHub::kCommit), english_to_german),
            first.out);
  EXPECT_EQ(translation("t5", english_to_german), first.out);
  expect_refusal(translate + "owner/tiny", "owner/tiny");
  EXPECT_THAT(hub->take_requests(), ::testing::IsEmpty());
}

TEST_F(Hub, RetriesAndResumes) {
  start({.busy_replies = 1, .cut_downloads = 2});
  EXPECT_EQ(succeed(from_hub).out, translation("t5", english_to_german));
  EXPECT_THAT(hub->take_requests(), ::testing::Contains(HasSubstr("Range: bytes=2000-")));
}

TEST_F(Hub, TheTokenGoesToTheEndpointAlone) {
  start();
  EXPECT_THAT(succeed("HF_TOKEN=secret " + from_hub).err, Not(HasSubstr("secret")));
  const std::vector<std::string> requests = hub->take_requests();
  EXPECT_THAT(requests, ::testing::Contains(HasSubstr("/storage/")));
  for (const std::string& request : requests)
    EXPECT_EQ(request.find("Bearer secret") == std::string::npos,
              request.find("/storage/") != std::string::npos)
        << request;
}

TEST_F(Hub, ADamagedDownloadIsNotKept) {
  start({.corrupts_weights = true});
  expect_refusal(from_hub, "model.safetensors does not match its checksum");
  EXPECT_EQ(succeed("find cache -name '*.safetensors' -o -name '*.incomplete'").out, "");
}

TEST_F(Hub, ADamagedCacheIsRepaired) {
  start();
  const std::string expected = succeed(from_hub).out;
  succeed("truncate -s 500 " + cache + "{snapshots,tiny.onmt-converted}/*/*.safetensors");
  expect_refusal("HF_HUB_OFFLINE=1 " + from_hub, "model.safetensors' is damaged");
  EXPECT_EQ(succeed(from_hub).out, expected);
}

TEST_F(Hub, SaysWhyAModelCannotBeHad) {
  start();
  expect_refusal(translate + "hf:owner/other", "does not exist, or is private");
  expect_refusal(translate + "hf:../tiny", "Write hf:OWNER/NAME");
  hub->take_requests();
  EXPECT_THAT(attempt("HF_HUB_OFFLINE=1 " + from_hub).err,
              AllOf(HasSubstr("owner/tiny"), HasSubstr("HF_HUB_OFFLINE")));
  EXPECT_THAT(hub->take_requests(), ::testing::IsEmpty());
}

}  // namespace
}  // namespace onmt::testing
