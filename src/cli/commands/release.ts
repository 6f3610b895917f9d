import { GateError } from "../../errors.ts";
import { isOid } from "../../git/objects.ts";
import { command } from "../command.ts";
import { type Connection, connect } from "../connect.ts";
import { type Printing, print } from "../output.ts";
import { cloneHere, type InRepository, repositoryMeant } from "../request.ts";

interface Options extends Connection, Printing, InRepository {
  environment: string;
  commit: string;
  link?: string;
}

export default command("release", "releaser")
  .summary("Record a deployment, or refuse it")
  .description(
    "Record that a commit is being deployed. Unless the gate itself put the target at that commit, this exits 1, so a pipeline can use it as its guard.",
  )
  .requiredOption("--environment <name>", "where it is deployed")
  .option("--commit <commit>", "a full id, or in a clone any name of a commit", "HEAD")
  .option("--link <url>", "the address of the deployment or of its pipeline run")
  .inRepository()
  .connected()
  .printing()
  .example("gate release --environment production && ./deploy.sh")
  .action(async (options: Options) => {
    const { environment, link: url } = options;
    const client = await connect(options);
    const commit = isOid(options.commit) ? options.commit : await (await cloneHere())?.commit(options.commit);
    if (!commit) {
      throw new GateError(
        "not_found",
        `No clone here knows the commit ${options.commit}.`,
        "Give its full id with --commit SHA",
      );
    }
    const { name: repository } = await repositoryMeant(client, options);
    const posted = await client.post("release", { repository, commit, environment, url });
    print(options, posted, [`Recorded the release of ${repository} to ${environment} at ${commit}`]);
  });
