"""The default look is plain rcParams, which a notebook can also print into a cell."""

CJK_FONT = "Noto Sans CJK SC"

# Okabe and Ito's colours, then three of Paul Tol's: told apart with the common colour blindnesses.
PALETTE = ("0072B2", "E69F00", "009E73", "D55E00", "56B4E9", "CC79A7", "332288", "999999", "882255", "F0E442")  # fmt: skip # noqa: E501

STYLE: dict[str, object] = {
    "figure.figsize": [8, 4.8],
    "figure.autolayout": True,
    "figure.titlesize": 14,
    "figure.max_open_warning": 0,
    "savefig.dpi": 144,
    "font.size": 10,
    "text.color": "#222222",
    "axes.prop_cycle": f"cycler(color={list(PALETTE)})",
    "axes.titlesize": 12.5,
    "axes.titlepad": 10,
    "axes.labelcolor": "#333333",
    "axes.labelpad": 6,
    "axes.edgecolor": "#999999",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.limits": [-5, 15],
    "axes.formatter.useoffset": False,
    "grid.color": "#E3E3E3",
    "xtick.color": "#999999",
    "ytick.color": "#999999",
    "xtick.labelcolor": "#333333",
    "ytick.labelcolor": "#333333",
    "lines.linewidth": 1.8,
    "lines.markersize": 5,
    "legend.edgecolor": "#DDDDDD",
    "legend.framealpha": 0.85,
    "date.converter": "concise",
    "image.cmap": "viridis",
    "agg.path.chunksize": 10000,
}
