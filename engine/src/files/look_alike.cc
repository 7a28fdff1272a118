#include "engine/src/files/look_alike.h"

#include <array>
#include <map>

#include "engine/src/files/text.h"
#include "events/src/base/utf8.h"

namespace paddock {
namespace {

constexpr size_t kMostNamesCompared = 20'000;  // In one directory.

// The first character of each word stands for the others, whose canonical decompositions start with
// it or with its capital. It covers Latin, Greek, Cyrillic and kana.
constexpr std::string_view kLetterFamilies =
    "aÀÁÂÃÄÅàáâãäåĀāĂăĄąǍǎǞǟǠǡǺǻȀȁȂȃȦȧḀḁẠạẢảẤấẦầẨẩẪẫẬậẮắẰằẲẳẴẵẶặ bḂḃḄḅḆḇ cÇçĆćĈĉĊċČčḈḉ "
    "dĎďḊḋḌḍḎḏḐḑḒḓ eÈÉÊËèéêëĒēĔĕĖėĘęĚěȄȅȆȇȨȩḔḕḖḗḘḙḚḛḜḝẸẹẺẻẼẽẾếỀềỂểỄễỆệ fḞḟ gĜĝĞğĠġĢģǦǧǴǵḠḡ "
    "hĤĥȞȟḢḣḤḥḦḧḨḩḪḫẖ iÌÍÎÏìíîïĨĩĪīĬĭĮįİǏǐȈȉȊȋḬḭḮḯỈỉỊị jĴĵǰ kĶķǨǩḰḱḲḳḴḵ lĹĺĻļĽľḶḷḸḹḺḻḼḽ mḾḿṀṁṂṃ "
    "nÑñŃńŅņŇňǸǹṄṅṆṇṈṉṊṋ oÒÓÔÕÖòóôõöŌōŎŏŐőƠơǑǒǪǫǬǭȌȍȎȏȪȫȬȭȮȯȰȱṌṍṎṏṐṑṒṓỌọỎỏỐốỒồỔổỖỗỘộỚớỜờỞởỠỡỢợ "
    "pṔṕṖṗ rŔŕŖŗŘřȐȑȒȓṘṙṚṛṜṝṞṟ sŚśŜŝŞşŠšȘșṠṡṢṣṤṥṦṧṨṩ tŢţŤťȚțṪṫṬṭṮṯṰṱẗ "
    "uÙÚÛÜùúûüŨũŪūŬŭŮůŰűŲųƯưǓǔǕǖǗǘǙǚǛǜȔȕȖȗṲṳṴṵṶṷṸṹṺṻỤụỦủỨứỪừỬửỮữỰự vṼṽṾṿ wŴŵẀẁẂẃẄẅẆẇẈẉẘ xẊẋẌẍ "
    "yÝýÿŶŷŸȲȳẎẏẙỲỳỴỵỶỷỸỹ zŹźŻżŽžẐẑẒẓẔẕ ßẞ æÆǢǣǼǽ ðÐ øØǾǿ þÞ đĐ ħĦ ĳĲ ŀĿ łŁ ŋŊ œŒ ŧŦ ſẛ ƀɃ ƃƂ ƅƄ "
    "ƈƇ ƌƋ ƒƑ ƕǶ ƙƘ ƚȽ ƞȠ ƣƢ ƥƤ ƨƧ ƭƬ ƴƳ ƶƵ ƹƸ ƽƼ ƿǷ ǆǄǅ ǉǇǈ ǌǊǋ ǝƎ ǥǤ ǳǱǲ ȝȜ ȣȢ ȥȤ ȼȻ ɂɁ ɇɆ ɉɈ "
    "ɋɊ ɍɌ ɏɎ ɓƁ ɔƆ ɖƉ ɗƊ əƏ ɛƐ ɠƓ ɣƔ ɨƗ ɩƖ ɯƜ ɲƝ ɵƟ ʀƦ ʃƩ ʈƮ ʉɄ ʊƱ ʋƲ ʌɅ ʒƷǮǯ αΆΑά βΒ γΓ δΔ "
    "εΈΕέ ζΖ ηΉΗή θΘ ιΊΐΙΪίϊ κΚ λΛ μΜ νΝ ξΞ οΌΟό πΠ ρΡ σΣ τΤ υΎΥΫΰϋύ φΦ χΧ ψΨ ωΏΩώ аАӐӑӒӓ бБ вВ "
    "гЃГѓ дД еЀЁЕѐёӖӗ жЖӁӂӜӝ зЗӞӟ иЍИЙйѝӢӣӤӥ кЌКќ лЛ мМ нН оОӦӧ пП рР сС тТ уЎУўӮӯӰӱӲӳ фФ хХ цЦ "
    "чЧӴӵ шШ щЩ ъЪ ыЫӸӹ ьЬ эЭӬӭ юЮ яЯ ђЂ єЄ ѕЅ іІЇї јЈ љЉ њЊ ћЋ џЏ ѡѠ ѣѢ ѥѤ ѧѦ ѩѨ ѫѪ ѭѬ ѯѮ ѱѰ ѳѲ "
    "ѵѴѶѷ ѹѸ ѻѺ ѽѼ ѿѾ ҁҀ ҋҊ ҍҌ ҏҎ ґҐ ғҒ ҕҔ җҖ ҙҘ қҚ ҝҜ ҟҞ ҡҠ ңҢ ҥҤ ҧҦ ҩҨ ҫҪ ҭҬ үҮ ұҰ ҳҲ ҵҴ ҷҶ ҹҸ "
    "һҺ ҽҼ ҿҾ ӄӃ ӆӅ ӈӇ ӊӉ ӌӋ ӎӍ ӏӀ ӕӔ әӘӚӛ ӡӠ өӨӪӫ ӷӶ ӻӺ ӽӼ ӿӾ ỻỺ ỽỼ ỿỾ ⱥȺ ⱦȾ うゔ かが きぎ "
    "くぐ けげ こご さざ しじ すず せぜ そぞ ただ ちぢ つづ てで とど はばぱ ひびぴ ふぶぷ "
    "へべぺ ほぼぽ ゝゞ ウヴ カガ キギ クグ ケゲ コゴ サザ シジ スズ セゼ ソゾ タダ チヂ ツヅ "
    "テデ トド ハバパ ヒビピ フブプ ヘベペ ホボポ ワヷ ヰヸ ヱヹ ヲヺ '‘’ʼ \"“” -‐‑‒–—−";

std::u32string CodePoints(std::string_view text) {
  std::u32string codes;
  while (!text.empty()) {
    const Utf8Char next = FirstChar(text).value_or(Utf8Char{U'\ufffd', 1});
    codes += next.code;
    text.remove_prefix(next.bytes);
  }
  return codes;
}

char32_t BaseLetter(char32_t code) {
  static const auto kBases = [] {
    std::map<char32_t, char32_t> bases;
    for (const std::string_view word : Split(kLetterFamilies, ' ')) {
      const std::u32string family = CodePoints(word);
      for (const char32_t member : family) bases[member] = family.front();
    }
    return bases;
  }();
  const auto found = kBases.find(code);
  return found == kBases.end() ? code : found->second;
}

// Spaces, invisible characters and combining marks.
bool LeavesNoLetter(char32_t code) {
  constexpr auto kRanges = std::to_array<std::pair<char32_t, char32_t>>({{0, ' '},
                                                                         {0xA0, 0xA0},
                                                                         {0xAD, 0xAD},
                                                                         {0x300, 0x36F},
                                                                         {0x2000, 0x200F},
                                                                         {0x2028, 0x202F},
                                                                         {0x205F, 0x2064},
                                                                         {0x3000, 0x3000},
                                                                         {0x3099, 0x309A},
                                                                         {0xFE00, 0xFE0F},
                                                                         {0xFEFF, 0xFEFF}});
  return std::ranges::any_of(
      kRanges, [&](const auto& range) { return code >= range.first && code <= range.second; });
}

// What look-alikes have in common.
std::u32string Skeleton(std::string_view name) {
  std::u32string skeleton;
  for (const char32_t code : CodePoints(AsciiLower(name))) {
    if (code >= 0xAC00 && code <= 0xD7A3) {  // A Hangul syllable decomposes by arithmetic.
      const char32_t index = code - 0xAC00;
      skeleton += {0x1100 + (index / 588), 0x1161 + (index % 588 / 28)};
      if (index % 28 != 0) skeleton.push_back(0x11A7 + (index % 28));
    } else if (!LeavesNoLetter(code)) {
      skeleton += BaseLetter(code);
    }
  }
  return skeleton;
}

std::optional<fs::path> LookAlikeIn(const fs::path& directory, const std::string& name,
                                    const View& view) {
  const std::u32string wanted = Skeleton(name);
  std::error_code error;
  if (fs::exists(view.OnHost(directory / name), error)) return directory / name;
  fs::directory_iterator entry(view.OnHost(directory), error);
  for (size_t i = 0; i < kMostNamesCompared && entry != end(entry); ++i, entry.increment(error)) {
    const fs::path other = entry->path().filename();
    if (Skeleton(other.native()) == wanted) return directory / other;
  }
  return std::nullopt;
}

}  // namespace

std::optional<fs::path> FindLookAlike(const Fence& fence, const Location& place) {
  if (place.status || place.error != 0) return std::nullopt;
  std::optional<fs::path> path = place.directory_path;
  for (const std::string& name : place.names) {
    if (path) path = fence.Find(*path) ? LookAlikeIn(*path, name, fence.view()) : std::nullopt;
  }
  return path && path != place.path && fence.Find(*path) ? path : std::nullopt;
}

std::string SpeltOut(const fs::path& path) {
  std::string escaped;
  const auto add_unit = [&](char32_t unit) {
    escaped += "\\u" + Hex(std::string{static_cast<char>(unit >> 8U), static_cast<char>(unit)});
  };
  const std::string shown = Printable(path.native());
  for (const char32_t code : CodePoints(shown)) {
    if (code < 0x80) {
      escaped += static_cast<char>(code);
    } else if (code < 0x10000) {
      add_unit(code);
    } else {
      add_unit(0xD7C0 + (code >> 10U));
      add_unit(0xDC00 + (code & 0x3FFU));
    }
  }
  return Cat("\"", shown, "\"", escaped == shown ? "" : Cat(" (in JSON, \"", escaped, "\")"));
}

Error WithLookAlike(Error error, const Fence& fence, const fs::path& path) {
  if (error.code != Code::kNotFound) return error;
  if (const auto other = FindLookAlike(fence, Locate(path, LastLink::kFollow, fence.view()))) {
    error.message += Cat(". Did you mean ", SpeltOut(*other), "?");
  }
  return error;
}

Result<Location> FindOrSuggest(const Fence& fence, const fs::path& path) {
  return fence.Find(path).map_error(
      [&](const Error& error) { return WithLookAlike(error, fence, path); });
}

}  // namespace paddock
