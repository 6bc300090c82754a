from xbench.analysis.selftest_figures import rate as rate
