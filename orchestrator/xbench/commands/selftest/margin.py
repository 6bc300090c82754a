from xbench.analysis.margin import margin_from as margin_from
