"""The pinned Debian source archives that training_sets.py draws on."""

from benchmarks.shared import corpus

ARCHIVES = {
    "9base": corpus.DebianSource(
        "9base_6.orig.tar.gz", "2997480eb5b4cf3092c0896483cd2de625158bf51c501aea2dc5cf74176d6de9"
    ),
    "bearssl": corpus.DebianSource(
        "bearssl_0.6+dfsg.1.orig.tar.xz",
        "102a625bd8f6155260867a50c508df8d8c3f796985dd744df1a68e5cd1a79004",
    ),
    "bsdgames": corpus.DebianSource(
        "bsdgames_2.17.orig.tar.gz",
        "066f924aef6c1c5ea946f588e36f303021f5dfc093944738f025d8edbc6fff60",
    ),
    "byacc": corpus.DebianSource(
        "byacc_2.0.20221106.orig.tar.gz",
        "a899be227bbcac9cf7700f7dbb5a8494688f1f9f0617b510762daeace47b9d12",
    ),
    "bzip2": corpus.DebianSource(
        "bzip2_1.0.8.orig.tar.gz",
        "ab5a03176ee106d3f0fa90e381da478ddae405918153cca248e682cd0c4a2269",
    ),
    "chipmunk": corpus.DebianSource(
        "chipmunk_7.0.3.orig.tar.gz",
        "1e6f093812d6130e45bdf4cb80280cb3c93d1e1833d8cf989d554d7963b7899a",
    ),
    "ed": corpus.DebianSource(
        "ed_1.19.orig.tar.gz", "8e5c3e7c84972e73957ff396b8318a21795f86547dd1fe4ec4232a9e6e44ca1d"
    ),
    "giflib": corpus.DebianSource(
        "giflib_5.2.1.orig.tar.gz",
        "31da5562f44c5f15d63340a09a4fd62b48c45620cd302f77a6d9acf0077879bd",
    ),
    "glpk": corpus.DebianSource(
        "glpk_5.0.orig.tar.gz", "4a1013eebb50f728fc601bdd833b0b2870333c3b3e5a816eeba921d95bec6f15"
    ),
    "hiredis": corpus.DebianSource(
        "hiredis_0.14.1.orig.tar.gz",
        "2663b2aed9fd430507e30fc5e63274ee40cdd1a296026e22eafd7d99b01c8913",
    ),
    "kissfft": corpus.DebianSource(
        "kissfft_131.1.0.orig.tar.gz",
        "76c1aac87ddb7258f34b08a13f0eebf9e53afa299857568346aa5c82bcafaf1a",
    ),
    "lcms2": corpus.DebianSource(
        "lcms2_2.14.orig.tar.gz", "28474ea6f6591c4d4cee972123587001a4e6e353412a41b3e9e82219818d5740"
    ),
    "libgsm": corpus.DebianSource(
        "libgsm_1.0.22.orig.tar.gz",
        "f0072e91f6bb85a878b2f6dbf4a0b7c850c4deb8049d554c65340b3bf69df0ac",
    ),
    "libowfat": corpus.DebianSource(
        "libowfat_0.32.orig.tar.xz",
        "f4b9b3d9922dc25bc93adedf9e9ff8ddbebaf623f14c8e7a5f2301bfef7998c1",
    ),
    "libtomcrypt": corpus.DebianSource(
        "libtomcrypt_1.18.2.orig.tar.xz",
        "96ad4c3b8336050993c5bc2cf6c057484f2b0f9f763448151567fbab5e767b84",
    ),
    "libtommath": corpus.DebianSource(
        "libtommath_1.2.0.orig.tar.xz",
        "b7c75eecf680219484055fcedd686064409254ae44bc31a96c5032843c0e18b1",
    ),
    "libwebp": corpus.DebianSource(
        "libwebp_1.2.4.orig.tar.gz",
        "7bf5a8a28cc69bcfa8cb214f2c3095703c6b73ac5fba4d5480c205331d9494df",
    ),
    "libyaml": corpus.DebianSource(
        "libyaml_0.2.5.orig.tar.gz",
        "fa240dbf262be053f3898006d502d514936c818e422afdcf33921c63bed9bf2e",
    ),
    "mujs": corpus.DebianSource(
        "mujs_1.3.2.orig.tar.xz", "4886593fc688b0cdccd31e5ecbe5afe7ad1bee23aa69e667b871afd5dfc640c3"
    ),
    "opus": corpus.DebianSource(
        "opus_1.3.1.orig.tar.gz", "65b58e1e25b2a114157014736a3d9dfeaad8d41be1c8179866f144a2fb44ff9d"
    ),
    "pcre2": corpus.DebianSource(
        "pcre2_10.42.orig.tar.gz",
        "c33b418e3b936ee3153de2c61cc638e7e4fe3156022a5c77d0711bcbb9d64f1f",
        copies=(("src/config.h.generic", "src/config.h"), ("src/pcre2.h.generic", "src/pcre2.h")),
    ),
    "pforth": corpus.DebianSource(
        "pforth_2.0.1.orig.tar.gz",
        "f4c417d7d1f2c187716263484bdc534d3224b6d159e049d00828a89fa5d6894d",
    ),
    "qdbm": corpus.DebianSource(
        "qdbm_1.8.78.orig.tar.gz",
        "b466fe730d751e4bfc5900d1f37b0fb955f2826ac456e70012785e012cdcb73e",
    ),
    "qhull": corpus.DebianSource(
        "qhull_2020.2.orig.tar.gz",
        "b5c2d7eb833278881b952c8a52d20179eab87766b00b865000469a45c1838b7e",
    ),
    "sgt-puzzles": corpus.DebianSource(
        "sgt-puzzles_20230122.806ae71.orig.tar.xz",
        "6e236301b0ef756b9f421c8cdb50edc5510a6e5f6f7f1d3b8384dfd3d5204a99",
    ),
    "tinycdb": corpus.DebianSource(
        "tinycdb_0.78.tar.gz", "0aa39e0004bf890f429ceed597c781ba47bb603245a2737210b99f1772798079"
    ),
    "tree": corpus.DebianSource(
        "tree_2.1.0.orig.tar.gz", "0160c535bff2b0dc6a830b9944e981e3427380f63e748da96ced7071faebabf6"
    ),
    "unzip": corpus.DebianSource(
        "unzip_6.0.orig.tar.gz", "036d96991646d0449ed0aa952e4fbe21b476ce994abc276e49d30e686708bd37"
    ),
    "xxhash": corpus.DebianSource(
        "xxhash_0.8.1.orig.tar.gz",
        "3bb6b7d6f30c591dd65aaaff1c8b7a5b94d81687998ca9400082c739a690436c",
    ),
    "zlib": corpus.DebianSource(
        "zlib_1.2.13.dfsg.orig.tar.bz2",
        "71feb7947e3c00ef125f83b79a4e529bde31171e5babe48b391f06758d1ab0a1",
    ),
    "zopfli": corpus.DebianSource(
        "zopfli_1.0.3.orig.tar.gz",
        "e955a7739f71af37ef3349c4fa141c648e8775bceb2195be07e86f8e638814bd",
    ),
}
