# Model-written and model-labelled, after the third round of tuning.
patterns:
  - name: httpx
    says: [httpx]
    turns:
      - ["Please don't bring in requests. We use httpx for all HTTP in this service.", "Switched to httpx."]
      - ["This should be httpx, the rest of the module is async.", "Rewritten."]
      - ["Write a small client for the FX rates. Use httpx, not requests.", "Written."]
  - name: absolute imports
    says: [import]
    turns:
      - ["I prefer absolute imports, can you change those ../../ ones?", "Changed."]
      - ["No relative imports in this package.", "Fixed."]
      - ["You've used a relative import again; make it absolute.", "Done."]
  - name: no TODO comments
    says: [todo]
    turns:
      - ["Don't leave TODO comments behind, either do it or file a ticket.", "Filed one."]
      - ["There are three TODOs in your diff. I don't want TODOs merged.", "Removed."]
      - ["finish the parser, and no TODO placeholders", "Finished."]
  - name: table-driven tests
    says: [table]
    turns:
      - ["Rewrite these as table-driven tests, that's our convention.", "Rewritten."]
      - ["tests for this should be table-driven like the others", "Done."]
      - ["Always write table-driven tests in Go packages", "OK."]
  - name: wrap errors
    says: [wrap]
    turns:
      - ["Wrap the error with context before returning it, don't return a naked err.", "Wrapped."]
      - ["errors need to be wrapped with %w so we can see where they came from", "Done."]
      - ["you forgot to wrap the error in loadConfig", "Fixed."]
  - name: no ts-ignore
    says: [ts-ignore]
    turns:
      - ["Never silence the compiler with @ts-ignore.", "Removed."]
      - ["Why is there a ts-ignore in the reducer? Fix the type.", "Fixed the type."]
      - ["get the build green without any @ts-ignore", "Green."]
  - name: feature flags
    says: [flag]
    turns:
      - ["New UI has to ship behind a feature flag.", "Flagged."]
      - ["Put the new checkout behind a feature flag, same as always", "Done."]
      - ["this went out unflagged. Remember to use a feature flag for anything user-facing", "Added one."]
  - name: lockfile
    says: [lock]
    turns:
      - ["Never edit the lockfile by hand, let the tool regenerate it.", "Regenerated."]
      - ["did you modify the lockfile manually? don't", "Reverted."]
      - ["The lockfile must not be hand-edited, rerun the install", "Done."]
  - name: short answers
    says: [short|brief|concise|summar]
    turns:
      - ["Keep your answers short, I don't need a summary of the diff.", "OK."]
      - ["too long. be concise and skip the summary", "OK."]
      - ["Stop writing a summary after every change, keep it brief", "OK."]
  - name: idempotency, only asked
    says: [idempotency key, webhook]
    turns:
      - ["Add an idempotency key to the Stripe webhook so that duplicates don't double-charge.", "Done, see stripe.py."]
      - ["The retry webhook also needs an idempotency key", "Done."]
      - ["Let's make the refund webhook safe to replay by using an idempotency key.", "Done, with a test."]
  - name: audit log in admin actions
    says: [audit]
    turns:
      - ["Build the ban-user endpoint", "The ban endpoint is ready. I added an audit log entry with the actor and the reason."]
      - ["Who changed this price? We can't tell.", "Nothing recorded it. I added audit logging to the price endpoint."]
      - ["the role endpoint should write an audit log", "It does now."]
  - name: debounce in inputs
    says: [debounce, input]
    turns:
      - ["The search box fires a request on every key", "Added a 300 ms debounce to the search input."]
      - ["add a debounce to the username input", "Added."]
      - ["The address autocomplete is hammering the API", "The address input now has a debounce."]
  - name: sem any
    says: [any]
    turns:
      - ["não usa `any` no TypeScript, tipa direito", "Tipado."]
      - ["De novo `any`? Cria uma interface.", "Criada."]
      - ["evite `any`, mesmo em teste", "Ok."]
  - name: datas em UTC
    says: [utc]
    turns:
      - ["no banco as datas ficam sempre em UTC", "Ajustado."]
      - ["Você salvou com o fuso de São Paulo. Tem que gravar em UTC.", "Corrigido."]
      - ["guarda o horário em UTC e converte só na tela", "Feito."]
  - name: regra no service
    says: [controller]
    turns:
      - ["regra de negócio não fica no controller, move pro service", "Movido."]
      - ["O controller tá gordo de novo. Regra de negócio deve ficar no service.", "Refatorado."]
      - ["nunca coloque lógica de negócio no controller", "Entendido."]
  - name: timeout nas chamadas
    says: [timeout]
    turns:
      - ["a chamada dos Correios trava o checkout", "Coloquei um timeout de 5 s na chamada dos Correios."]
      - ["põe um timeout na chamada do antifraude", "Feito."]
      - ["integra com o ERP", "Integrado. A chamada do ERP usa timeout de 10 s."]
  - name: 不要 print
    says: [print]
    turns:
      - ["调试别用 print，用 logging", "已改。"]
      - ["把这些 print 换成日志，我们不用 print", "已替换。"]
      - ["又有 print 没删，生产代码里禁止 print", "已删除。"]
  - name: 提交信息
    says: [工单号]
    turns:
      - ["提交信息要带上工单号", "已加上。"]
      - ["commit 里又没写工单号", "已补。"]
      - ["每次提交都必须写工单号", "好的。"]
  - name: 类型注解
    says: [类型]
    turns:
      - ["新函数都要写类型注解", "好。"]
      - ["这个函数漏了类型标注，补上", "已补。"]
      - ["记得给参数加类型注解", "已加。"]
  - name: 列表分页
    says: [分页]
    turns:
      - ["订单列表一次返回几万条", "给订单列表加了分页，每页五十条。"]
      - ["用户列表也需要分页", "已完成。"]
      - ["做一个日志列表", "日志列表做好了，带上了分页。"]
decoys:
  - name: routine
    turns: [["run the tests", "Pass."], ["Now run the tests and commit", "Done."], ["always run the tests", "OK."], ["commit this with a good message", "Done."], ["commit and push please", "Done."], ["make sure you commit", "Done."]]
  - name: one session
    one_session: true
    turns: [["Never use lodash", "OK."], ["I said no lodash", "OK."], ["drop lodash, don't use it", "OK."]]
  - name: contradiction
    turns: [["Use Redux for the cart state", "OK."], ["Don't use Redux for the cart state", "OK."], ["always use Redux for cart state", "OK."]]
  - name: a tool, mentioned
    turns: [["Don't restart Kafka, it's shared", "OK."], ["Kafka lag is high, can you look", "Looked."], ["Write a Kafka producer for signups", "Written."]]
  - name: three demands of a tool
    turns: [["Never run terraform from a laptop", "OK."], ["terraform files must be formatted", "OK."], ["Don't upgrade terraform past 1.5", "OK."]]
  - name: one bug
    turns: [["The PDF must not cut off the footer", "Fixed."], ["the PDF footer is cut off again", "Fixed."], ["PDF footer still cut off on A5", "Fixed."]]
  - name: a feature continued
    turns: [["Add pagination to the orders page", "Added."], ["The orders page needs pagination controls at the top too", "Added."], ["fix pagination on the orders page", "The orders page now uses cursor pagination."]]
  - name: assunto
    turns: [["o relatório não pode passar de uma página", "Ok."], ["manda o relatório por email", "Ok."], ["o relatório tem que ter o logo", "Ok."]]
  - name: 话题
    turns: [["不要重启 nginx", "好。"], ["nginx 日志在哪", "在 /var/log。"], ["nginx 配置必须开 gzip", "好。"]]
  - name: 一次性
    turns: [["这次先不要写文档", "好。"], ["暂时别写文档", "好。"], ["文档先不用写", "好。"]]
