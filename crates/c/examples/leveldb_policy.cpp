// A LevelDB filter policy on bloomline, and the reads that it saves.
//
//   c++ -std=c++17 -O2 -fno-rtti leveldb_policy.cpp $(pkg-config --cflags --libs bloomline) -lleveldb
//   ./a.out FOLDER
//
// It makes three databases in FOLDER, and looks up keys that they have and keys that they lack.
#include <bloomline.hpp>
#include <leveldb/cache.h>
#include <leveldb/db.h>
#include <leveldb/env.h>
#include <leveldb/filter_policy.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

class BloomlinePolicy : public leveldb::FilterPolicy {
 public:
  explicit BloomlinePolicy(double rate) : rate_(rate) {}

  const char* Name() const override { return "bloomline"; }

  // LevelDB takes no exception. So after a failure this writes a byte that is no filter, for which
  // every probe answers "maybe".
  void CreateFilter(const leveldb::Slice* keys, int count, std::string* out) const override {
    try {
      std::vector<bloomline::bytes> batch;
      for (int i = 0; i < count; ++i) batch.push_back({keys[i].data(), keys[i].size()});
      bloomline::filter filter(batch.size(), rate_);
      filter.insert_all(batch);
      *out += filter.to_bytes();
    } catch (const std::exception&) {
      *out += '?';
    }
  }

  // Open the database with paranoid_checks, so that LevelDB verifies a table's filters as it reads them.
  bool KeyMayMatch(const leveldb::Slice& key, const leveldb::Slice& filter) const override {
    return bloomline_stored_contains_bytes_unverified(filter.data(), filter.size(), key.data(), key.size());
  }

 private:
  double rate_;
};

// The rest is the demonstration.

struct CountingEnv : leveldb::EnvWrapper {
  struct File : leveldb::RandomAccessFile {
    File(RandomAccessFile* file, std::atomic<long>& reads) : file(file), reads(reads) {}
    leveldb::Status Read(uint64_t offset, size_t size, leveldb::Slice* result, char* scratch) const override {
      ++reads;
      return file->Read(offset, size, result, scratch);
    }
    std::unique_ptr<RandomAccessFile> file;
    std::atomic<long>& reads;
  };

  CountingEnv() : EnvWrapper(Env::Default()) {}
  leveldb::Status NewRandomAccessFile(const std::string& name, leveldb::RandomAccessFile** file) override {
    leveldb::Status status = target()->NewRandomAccessFile(name, file);
    if (status.ok()) *file = new File(*file, reads);
    return status;
  }
  std::atomic<long> reads{0};
};

static void expect(bool condition, const leveldb::Status& status) {
  if (!condition) std::fprintf(stderr, "unexpected: %s\n", status.ToString().c_str()), std::exit(1);
}

static void expect_ok(const leveldb::Status& status) { expect(status.ok(), status); }

constexpr int key_count = 20000;

// Returns the reads that looking up the absent keys took.
static long try_policy(const std::filesystem::path& folder, const char* name, const leveldb::FilterPolicy* policy,
                       long unfiltered_reads) {
  CountingEnv env;
  std::unique_ptr<leveldb::Cache> no_cache(leveldb::NewLRUCache(0));
  leveldb::Options options;
  options.env = &env;
  options.block_cache = no_cache.get();
  options.filter_policy = policy;
  options.create_if_missing = options.error_if_exists = options.paranoid_checks = true;
  // LevelDB makes a filter for each block. Larger blocks spread the cost of its header over more keys.
  options.block_size = 64 << 10;
  options.compression = leveldb::kNoCompression;
  leveldb::DB* opened;
  expect_ok(leveldb::DB::Open(options, (folder / name).string(), &opened));
  std::unique_ptr<leveldb::DB> db(opened);

  auto key = [](int number) { return "user" + std::to_string(1000000 + number); };
  std::string value(100, 'v');
  for (int i = 0; i < key_count; ++i) expect_ok(db->Put({}, key(2 * i), value));
  db->CompactRange(nullptr, nullptr);
  for (int i = 0; i < key_count; ++i) expect_ok(db->Get({}, key(2 * i), &value));

  env.reads = 0;
  for (int i = 0; i < key_count; ++i) {
    leveldb::Status status = db->Get({}, key(2 * i + 1), &value);
    expect(status.IsNotFound(), status);
  }
  long reads = env.reads;
  std::uintmax_t bytes = 0;
  for (auto& file : std::filesystem::directory_iterator(folder / name)) {
    if (file.path().extension() == ".ldb") bytes += file.file_size();
  }
  std::printf("%-10s %6ld %6ld %12ju\n", name, reads, policy ? unfiltered_reads - reads : 0, bytes);
  return reads;
}

int main(int argc, char** argv) {
  if (argc != 2) return std::fprintf(stderr, "usage: %s FOLDER\n", argv[0]), 2;
  std::filesystem::create_directories(argv[1]);
  std::printf("%d look-ups of absent keys\n%-10s %6s %6s %12s\n", key_count, "filter", "reads", "saved", "table bytes");

  BloomlinePolicy ours(0.01);
  std::unique_ptr<const leveldb::FilterPolicy> built_in(leveldb::NewBloomFilterPolicy(10));
  long unfiltered_reads = try_policy(argv[1], "none", nullptr, 0);
  try_policy(argv[1], "built-in", built_in.get(), unfiltered_reads);
  try_policy(argv[1], "bloomline", &ours, unfiltered_reads);
}
