;; Loads the file that the first argument names. The second is the buffer's folder, and the others are the code's.
;; It avoids macros, as they are expanded again for each run.
(let* [given *command-line-args*
       ^Thread thread (Thread/currentThread)
       loader (clojure.lang.DynamicClassLoader. (.getContextClassLoader thread))]
  (.addURL loader (.toURL (.toURI (java.io.File. ^String (second given)))))
  (.addURL loader (.toURL (.toURI (java.io.File. "src"))))
  (.setContextClassLoader thread loader)
  (push-thread-bindings {#'*command-line-args* (nnext given), Compiler/LOADER loader})
  ;; What has no line break is held back, and a timeout must not lose it.
  (.addShutdownHook (Runtime/getRuntime) (Thread. ^Runnable flush))
  (try
    (load-file (first given))
    (shutdown-agents)
    (catch Throwable problem
      (flush)
      (.print System/err ^String (clojure.main/err->msg problem))
      (System/exit 1)))
  (pop-thread-bindings))
