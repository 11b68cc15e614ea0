// Times Boost.Bloom for crates/bench, which starts this program and takes turns with it.
//
// usage: boost_peer KEYS RATE PROBES HIT_PERCENT
// It prints one line per layout: "name bytes measured_rate", then "ready". For each request
// "LAYOUT insert|probe batch|single" on standard input, it answers with nanoseconds per key.
//
// usage: boost_peer KEYS RATE PROBES
// For each KEYS + PROBES raw integers on standard input, it fills a filter with the first part,
// probes it with the rest, and prints that same line.
//
// Built with -DWITH_BLOOMLINE, it has one more layout, "bloomline", through bloomline.hpp.
#include <boost/bloom.hpp>
#include <sys/mman.h>
#ifdef WITH_BLOOMLINE
#include <bloomline.hpp>
#endif

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

using Keys = std::vector<std::uint64_t>;
using Clock = std::chrono::steady_clock;
namespace bloom = boost::bloom;

// Boost's best build gets huge pages, as bloomline does by default.
template <class T>
struct HugePages {
  using value_type = T;
  HugePages() = default;
  template <class U> HugePages(const HugePages<U>&) {}
  T* allocate(std::size_t count) {
    constexpr std::size_t page = 2 << 20;
    std::size_t bytes = count * sizeof(T), alignment = bytes >= page ? page : 64;
    void* memory = std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
    if (bytes >= page) madvise(memory, bytes, MADV_HUGEPAGE);
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t) { std::free(memory); }
  bool operator==(const HugePages&) const { return true; }
  bool operator!=(const HugePages&) const { return false; }
};

static Keys keys, inserts, probes, absent;
static std::map<std::string, std::function<void(bool, bool)>> layouts;
static volatile std::size_t sink;

template <class Subfilter, std::size_t Stride = 0>
void add_layout(const std::string& name, double rate) {
  using Filter = bloom::filter<std::uint64_t, 1, Subfilter, Stride, boost::hash<std::uint64_t>,
                               HugePages<unsigned char>>;
  auto filter = std::make_shared<Filter>(keys.size(), rate);
  filter->insert(keys.begin(), keys.end());
  auto count = [filter](const Keys& input, bool batch) {
    std::size_t hits = 0;
    if (batch) {
      filter->may_contain(input.begin(), input.end(), [&](std::uint64_t, bool hit) { hits += hit; });
    } else {
      for (auto key : input) hits += filter->may_contain(key);
    }
    return hits;
  };
  std::cout << name << ' ' << filter->capacity() / 8 << ' '
            << double(count(absent, true)) / absent.size() << '\n';
  layouts[name] = [filter, count](bool insert, bool batch) {
    if (!insert) {
      sink = count(probes, batch);
    } else if (batch) {
      filter->insert(inserts.begin(), inserts.end());
    } else {
      for (auto key : inserts) filter->insert(key);
    }
  };
}

template <std::size_t K>
void add_layouts(double rate) {
  auto k = std::to_string(K);
  add_layout<bloom::fast_multiblock32<K>>("fast_multiblock32<" + k + ">", rate);
  add_layout<bloom::fast_multiblock64<K>>("fast_multiblock64<" + k + ">", rate);
  add_layout<bloom::block<std::uint64_t, K>>("block<u64;" + k + ">", rate);
}

#ifdef WITH_BLOOMLINE
void add_bloomline(double rate) {
  auto filter = std::make_shared<bloomline::filter>(keys.size(), rate);
  filter->insert_all(keys);
  Keys bitmap;
  std::cout << "bloomline " << filter->info().size_in_bytes << ' '
            << double(filter->contains_all(absent, bitmap)) / absent.size() << '\n';
  layouts["bloomline"] = [filter, bitmap = Keys()](bool insert, bool batch) mutable {
    std::size_t hits = 0;
    if (insert && batch) {
      filter->insert_all(inserts);
    } else if (insert) {
      for (auto key : inserts) filter->insert(key);
    } else if (batch) {
      hits = filter->contains_all(probes, bitmap);
    } else {
      for (auto key : probes) hits += filter->contains(key);
    }
    sink = hits;
  };
}
#endif

bool read_all(Keys& into) {
  return bool(std::cin.read(reinterpret_cast<char*>(into.data()), into.size() * sizeof into[0]));
}

int main(int argc, char** argv) {
  if (argc != 4 && argc != 5) return std::cerr << "usage: boost_peer KEYS RATE PROBES [HIT_PERCENT]\n", 2;
  double rate = std::stod(argv[2]);
  keys.resize(std::stoull(argv[1]));
  if (argc == 4) {
    absent.resize(std::stoull(argv[3]));
    while (read_all(keys) && read_all(absent)) {
      add_layout<bloom::fast_multiblock32<8>>("fast_multiblock32<8>", rate);
      std::cout.flush();
    }
    return 0;
  }
  std::mt19937_64 random(1);
  for (auto& key : keys) key = random();
  for (std::size_t i = 0, count = std::stoull(argv[3]); i < count; ++i) {
    inserts.push_back(keys[random() % keys.size()]);
    probes.push_back(random() % 100 < std::stoull(argv[4]) ? keys[random() % keys.size()] : random());
  }
  absent.resize(1 << 22);
  for (auto& key : absent) key = random();

  if (rate >= 0.05) add_layouts<3>(rate);
  if (rate >= 0.005) add_layouts<5>(rate);
  add_layouts<8>(rate);
  if (rate < 0.005) add_layout<bloom::fast_multiblock32<16>>("fast_multiblock32<16>", rate);
#ifdef WITH_BLOOMLINE
  add_bloomline(rate);
#endif
  Keys().swap(keys);
  std::cout << "ready" << std::endl;

  for (std::string layout, operation, call; std::cin >> layout >> operation >> call;) {
    auto run = [&] { layouts.at(layout)(operation == "insert", call == "batch"); };
    run();
    std::size_t passes = 0;
    auto start = Clock::now();
    std::chrono::duration<double, std::nano> elapsed;
    do run(), ++passes;
    while ((elapsed = Clock::now() - start) < std::chrono::milliseconds(4));
    std::cout << elapsed.count() / double(passes * probes.size()) << std::endl;
  }
}
