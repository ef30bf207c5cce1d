"""IBSI's digital phantom, against its consensus values (3D, averaged over directions)."""

import csv

import pytest

from oncostrat.imaging.features import Extractor
from oncostrat.imaging.reading import read_contour, read_scan
from oncostrat.imaging.sources import ImageSource, MaskSource

# For each family: the form of IBSI's tags, and PyRadiomics' name and IBSI's for each feature.
TAGS = {
    "shape": """morph_{} MeshVolume volume VoxelVolume vol_approx SurfaceArea area_mesh
        SurfaceVolumeRatio av Sphericity sphericity Maximum3DDiameter diam
        MajorAxisLength pca_maj_axis MinorAxisLength pca_min_axis LeastAxisLength pca_least_axis
        Elongation pca_elongation Flatness pca_flatness""",
    "firstorder": """{} Mean stat_mean Variance stat_var Skewness stat_skew Kurtosis stat_kurt
        Median stat_median Minimum stat_min 10Percentile stat_p10 90Percentile stat_p90
        Maximum stat_max InterquartileRange stat_iqr Range stat_range Energy stat_energy
        MeanAbsoluteDeviation stat_mad RobustMeanAbsoluteDeviation stat_rmad
        RootMeanSquared stat_rms Entropy ih_entropy Uniformity ih_uniformity""",
    "glcm": """cm_{}_3D_avg MaximumProbability joint_max JointAverage joint_avg SumSquares joint_var
        JointEntropy joint_entr DifferenceAverage diff_avg DifferenceVariance diff_var
        DifferenceEntropy diff_entr SumAverage sum_avg SumEntropy sum_entr JointEnergy energy
        Contrast contrast Id inv_diff Idn inv_diff_norm Idm inv_diff_mom Idmn inv_diff_mom_norm
        InverseVariance inv_var Correlation corr Autocorrelation auto_corr
        ClusterTendency clust_tend ClusterShade clust_shade ClusterProminence clust_prom
        Imc1 info_corr1 Imc2 info_corr2""",
    "glrlm": """rlm_{}_3D_avg ShortRunEmphasis sre LongRunEmphasis lre LowGrayLevelRunEmphasis lgre
        HighGrayLevelRunEmphasis hgre ShortRunLowGrayLevelEmphasis srlge
        ShortRunHighGrayLevelEmphasis srhge LongRunLowGrayLevelEmphasis lrlge
        LongRunHighGrayLevelEmphasis lrhge GrayLevelNonUniformity glnu
        GrayLevelNonUniformityNormalized glnu_norm RunLengthNonUniformity rlnu
        RunLengthNonUniformityNormalized rlnu_norm RunPercentage r_perc GrayLevelVariance gl_var
        RunVariance rl_var RunEntropy rl_entr""",
    "glszm": """szm_{}_3D SmallAreaEmphasis sze LargeAreaEmphasis lze LowGrayLevelZoneEmphasis lgze
        HighGrayLevelZoneEmphasis hgze SmallAreaLowGrayLevelEmphasis szlge
        SmallAreaHighGrayLevelEmphasis szhge LargeAreaLowGrayLevelEmphasis lzlge
        LargeAreaHighGrayLevelEmphasis lzhge GrayLevelNonUniformity glnu
        GrayLevelNonUniformityNormalized glnu_norm SizeZoneNonUniformity zsnu
        SizeZoneNonUniformityNormalized zsnu_norm ZonePercentage z_perc GrayLevelVariance gl_var
        ZoneVariance zs_var ZoneEntropy zs_entr""",
    "ngtdm": """ngt_{}_3D Coarseness coarseness Contrast contrast Busyness busyness
        Complexity complexity Strength strength""",
    "gldm": """ngl_{}_3D SmallDependenceEmphasis lde LargeDependenceEmphasis hde
        LowGrayLevelEmphasis lgce HighGrayLevelEmphasis hgce
        SmallDependenceLowGrayLevelEmphasis ldlge SmallDependenceHighGrayLevelEmphasis ldhge
        LargeDependenceLowGrayLevelEmphasis hdlge LargeDependenceHighGrayLevelEmphasis hdhge
        GrayLevelNonUniformity glnu DependenceNonUniformity dcnu
        DependenceNonUniformityNormalized dcnu_norm GrayLevelVariance gl_var
        DependenceVariance dc_var DependenceEntropy dc_entr""",
}
NOT_IN_IBSI = {"firstorder_TotalEnergy", "glcm_MCC"}
NOT_IN_IBSI |= {f"shape_Maximum2DDiameter{plane}" for plane in ("Row", "Column", "Slice")}


def test_every_feature_that_ibsi_defines_is_within_its_tolerance(data):
    folder = data / "imaging/ibsi1_digital_phantom/nifti"
    scan = read_scan(ImageSource(folder / "image/phantom.nii.gz", "CT"))
    contour = read_contour(MaskSource(folder / "mask/mask.nii.gz"), scan)
    [found] = Extractor({"setting": {"binWidth": 1}}).extract(scan, [contour])
    found["original_firstorder_Kurtosis"] -= 3
    for axis in ("Major", "Minor", "Least"):  # IBSI divides the covariance by n - 1.
        found[f"original_shape_{axis}AxisLength"] *= (contour.size / (contour.size - 1)) ** 0.5
    table = data / "imaging/ibsi_reference/ibsi_1_reference_values_digital_phantom.csv"
    with table.open(encoding="utf-8-sig") as stream:
        reference = {row["tag"]: row for row in csv.DictReader(stream)}
    for family, text in TAGS.items():
        form, *words = text.split()
        for name, tag in zip(words[::2], words[1::2], strict=True):
            row = reference[form.format(tag)]
            # IBSI gives three significant digits.
            value = float(f"{found.pop(f'original_{family}_{name}'):.3g}")
            assert value == pytest.approx(
                float(row["reference value"]), abs=float(row["tolerance"])
            ), name
    assert {name.removeprefix("original_") for name in found} == NOT_IN_IBSI
