"""The parts of `estimate_effect`.

An estimate takes four steps:

1. `routes.py` asks the graph how the effect is identified.
2. `contrast.py` says what is compared. `outcome.py` makes the outcome a number for every row, also
   where it is missing.
3. An estimator gives a score for each row, whose mean is the estimate (`scores.py`):

   | Estimator        | For                                                    |
   |------------------|--------------------------------------------------------|
   | `aipw.py`        | adjustment, with two arms                              |
   | `slopes.py`      | adjustment, with a continuous treatment                |
   | `regression.py`  | adjustment by least squares                            |
   | `counting.py`    | any formula from `identify`, on categorical variables  |
   | `covariances.py` | any formula from `identify`, in a linear model         |
   | `instruments.py` | an instrument, as the ratio of two such means          |

4. `intervals.py` turns the scores into a confidence interval, on the scale that was asked for.
"""
