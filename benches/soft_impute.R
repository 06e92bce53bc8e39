# Fills an NPY array with R's softImpute, which minimises CoPC's objective, and prints its time.
#
#     Rscript benches/soft_impute.R IN.npy OUT.npy LAMBDAS RANK THRESHOLD [als|svd]
#     pointfill compare TRUTH.npy OUT.npy
#
# IN.npy is a little-endian (frames, points, coordinates) array in C order, with NaN for missing
# points. LAMBDAS is a falling, comma-separated path of weights, each a warm start for the next. The
# last is the --rank-weight of `pointfill fill --method copc --literal --denoise`.

suppressMessages(library(softImpute))
args <- commandArgs(trailingOnly = TRUE)

input <- file(args[1], "rb")
prefix <- readBin(input, "raw", 10)
header <- readBin(input, "raw", readBin(prefix[9:10], "integer", size = 2, signed = FALSE))
text <- rawToChar(header)
shape <- as.integer(strsplit(sub(".*\\((.*)\\).*", "\\1", text), ",")[[1]])
size <- if (grepl("<f4", text)) 4 else 8
values <- readBin(input, "double", prod(shape), size = size)
close(input)

# A row for each point, and a column for each coordinate of each frame.
known <- matrix(aperm(array(values, rev(shape)), c(2, 1, 3)), shape[2])
known[is.nan(known)] <- NA
type <- if (length(args) > 5) args[6] else "als"
if (type == "als" && mean(is.na(known)) > 0.8) known <- as(known, "Incomplete")

fit <- NULL
seconds <- system.time(for (lambda in as.numeric(strsplit(args[3], ",")[[1]])) {
  fit <- softImpute(known, rank.max = as.integer(args[4]), lambda = lambda, type = type,
                    thresh = as.numeric(args[5]), maxit = 100000, warm.start = fit)
})[["elapsed"]]
cat(sprintf("softImpute: rank %d in %.2f s\n", sum(fit$d > 0), seconds))

filled <- fit$u %*% (fit$d * t(fit$v))
output <- file(args[2], "wb")
writeBin(c(prefix, header), output)
writeBin(as.vector(aperm(array(filled, shape[c(2, 3, 1)]), c(2, 1, 3))), output, size = size)
close(output)
