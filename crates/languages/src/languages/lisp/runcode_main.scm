;; Evaluates the file that the first argument names as if it were the second, with the other arguments.
;; An error is put on the line of its outermost form. Each form here costs time to expand, so the
;; report is data until it is needed.
(let ((port (open-input-file (cadr (program-arguments)) #:encoding "UTF-8")) (form #f))
  (setvbuf (current-output-port) 'none)
  (set-program-arguments (cddr (program-arguments)))
  (catch #t
    (lambda ()
      (let next ()
        (set! form #f)
        (set! form (read port))
        (if (not (eof-object? form)) (begin (primitive-eval form) (next)))))
    (lambda problem
      ((eval '(lambda (port form key details)
                (if (eq? key 'quit) (apply throw key details))
                (format (current-error-port) "~a:~a: " (port-filename port)
                        (+ 1 (or (and (pair? form) (source-property form 'line)) (port-line port))))
                (print-exception (current-error-port) #f key details)
                (exit 1))
             (resolve-module '(guile)))
       port form (car problem) (cdr problem)))))
