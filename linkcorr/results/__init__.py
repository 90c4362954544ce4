"""Estimates with their uncertainty, whichever engine made them.

    Estimate                    values with two covariances: of sampling and of linkage
      FromLinks                 made by an engine, so it has a statement of linkage quality
        CorrectedTable          a table; `Correction` adds the functions of it as methods
        Figures                 means or totals; `Coefficients` and `Curves` are kinds of it
      Proportions, Ratios, CramersV     functions of a table, made by `CorrectedTable.derive`

Read `estimate` first, and then `covariance`.
"""
