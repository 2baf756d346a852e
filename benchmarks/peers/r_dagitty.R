# Reads one request as JSON, and prints the seconds spent in dagitty and its answers.
library(dagitty)

request <- jsonlite::parse_json(file("stdin"))
graph <- dagitty(request$graph)
now <- function() as.numeric(Sys.time())
named <- function(nodes) sprintf("v%d", as.integer(unlist(nodes)))
ask <- function(row) dseparated(graph, named(row[[1]]), named(row[[2]]), named(row[[3]]))

if (request$task == "separation") {
  invisible(ask(request$rows[[length(request$rows)]]))
  answers <- list()
  start <- now()
  for (row in request$rows) {
    answers <- c(answers, ask(row))
    if (now() - start > request$budget && length(answers) >= 3) break
  }
  seconds <- now() - start
} else if (request$task == "local_tests") {
  data <- as.data.frame(lapply(request$columns, unlist))
  test <- function(g, d) localTests(g, sample.cov = cov(d), sample.nobs = nrow(d), abbreviate.names = FALSE)
  invisible(test(dagitty("dag { a -> b -> c }"), setNames(iris[1:3], c("a", "b", "c"))))
  start <- now()
  table <- test(graph, data)
  seconds <- now() - start
  # dagitty leaves Fisher's z by atan, whereas its inverse is tanh. The ends are compared as z.
  numbers <- cbind(table[[1]], tan(table[[3]]), tan(table[[4]]))
  answers <- setNames(asplit(numbers, 1), rownames(table))
} else {
  invisible(impliedConditionalIndependencies(dagitty("dag { a -> b -> c }")))
  start <- now()
  statements <- impliedConditionalIndependencies(graph, type = "missing.edge")
  seconds <- now() - start
  numbered <- function(s) I(as.integer(substring(unlist(c(s$X, s$Y, s$Z)), 2)))
  answers <- unname(lapply(statements, numbered))
}
cat(jsonlite::toJSON(list(seconds = seconds, answers = answers), auto_unbox = TRUE, digits = NA))
