# Files that the expression arm downloads when a study names them. None may be redistributed.
# No address has been tried live. `checked` says where each checksum comes from.

hallmark:
  url: https://data.broadinstitute.org/gsea-msigdb/msigdb/release/2023.1.Hs/h.all.v2023.1.Hs.symbols.gmt
  sha256: 27e48f776cda235ad5b63acaecc3136853ee79c6447d883ce2b070a4d2d47b75
  checked: computed from a public copy, and equal to a third party's record of the download
reactome:
  url: https://data.broadinstitute.org/gsea-msigdb/msigdb/release/2023.1.Hs/c2.cp.reactome.v2023.1.Hs.symbols.gmt
  sha256: c605faea5ff90a64d006f41260c1c8949eb4bd7d14ab86e0bb1b608c655b7512
  checked: computed from a public copy, from the same source as that of hallmark
kegg:
  url: https://data.broadinstitute.org/gsea-msigdb/msigdb/release/2023.1.Hs/c2.cp.kegg.v2023.1.Hs.symbols.gmt
  sha256: 48de51190366ee388dffe34fa2931e590de43ee5e2a4c27c50c0fc33b9d194fc
  checked: unconfirmed; from the third party's record whose checksum of hallmark is right
go_bp:
  url: https://data.broadinstitute.org/gsea-msigdb/msigdb/release/2023.1.Hs/c5.go.bp.v2023.1.Hs.symbols.gmt
  sha256: null
  checked: no checksum is known; the release is fixed by the address
go_cc:
  url: https://data.broadinstitute.org/gsea-msigdb/msigdb/release/2023.1.Hs/c5.go.cc.v2023.1.Hs.symbols.gmt
  sha256: null
  checked: no checksum is known; the release is fixed by the address
go_mf:
  url: https://data.broadinstitute.org/gsea-msigdb/msigdb/release/2023.1.Hs/c5.go.mf.v2023.1.Hs.symbols.gmt
  sha256: null
  checked: no checksum is known; the release is fixed by the address

estimate_sets:
  url: https://raw.githubusercontent.com/KaiAragaki/tidyestimate/ab68ceb3a297d32cf9b443dfb9b3f7df4638497e/inst/extdata/SI_geneset.gmt
  sha256: bfd34f3f811656a5781521d9e59b513bc34c45692ad35afdd81c3879d7a187ca
  checked: computed from a copy of the file at that commit
estimate_genes:
  url: https://raw.githubusercontent.com/KaiAragaki/tidyestimate/ab68ceb3a297d32cf9b443dfb9b3f7df4638497e/inst/extdata/common_genes.txt
  sha256: fabb5fbd4fb5f344b4b5b2dc0b753b008c425acfdb836a51c2eb720a07170a7c
  checked: computed from a copy of the file at that commit
til10:
  url: https://raw.githubusercontent.com/omnideconv/immunedeconv/6f6f66ea5dd549ae5f1c99d32f9b6aeee3d1f15a/inst/extdata/quantiseq/TIL10_signature.txt
  sha256: 76aababc370c143705ee895f094a45eb168b87b10f30783bdcedbe4c4c0fecf9
  checked: computed from a copy of the file at that commit

hgnc:
  url: https://storage.googleapis.com/public-download-files/hgnc/archive/archive/quarterly/tsv/hgnc_complete_set_2026-07-07.txt
  sha256: e73e9259177884b5994fc81ed733c1b3d4df34c84290bc9dddc86e960d5d6419
  checked: unconfirmed; from several third parties' records of the download, which agree
