AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Anamnesis - the chat API, scheduled consolidation and scheduled ops.

Parameters:
  DatabaseSecretArn:
    Type: String
    Description: A Secrets Manager secret whose whole value is the database URL.
    AllowedPattern: "^arn:.+:secretsmanager:.+"
  ChatModel:
    Type: String
    Description: A Bedrock model, which is reached through its global inference profile.
    Default: anthropic.claude-haiku-4-5-20251001-v1:0
  CockroachClusterId:
    Type: String
    Description: For ops to ask CockroachDB Cloud. Left empty, it asks through SQL.
    Default: ""
  CockroachKeySecretArn:
    Type: String
    Description: With the cluster's id, a secret that holds a service account's API key.
    Default: ""

Conditions:
  HasCloudKey: !Not [!Equals [!Ref CockroachKeySecretArn, ""]]

Globals:
  Function:
    MemorySize: 3008
    Environment:
      Variables:
        DATABASE_SECRET_ARN: !Ref DatabaseSecretArn
        ANAMNESIS_REPORT_BUCKET: !Ref Reports

Resources:
  Reports:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: { SSEAlgorithm: AES256 }
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      LifecycleConfiguration:
        Rules: [{ Status: Enabled, ExpirationInDays: 365 }]

  ReadsDatabaseUrl:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Ref DatabaseSecretArn

  InvokesModels:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [bedrock:InvokeModel, bedrock:InvokeModelWithResponseStream]
            Resource:
              - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/global.${ChatModel}
              - !Sub arn:${AWS::Partition}:bedrock:*::foundation-model/${ChatModel}
              - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}::foundation-model/amazon.titan-embed-text-v2:0
          # Bedrock subscribes the account to a model on its first use, with the caller's rights.
          - Effect: Allow
            Action: [aws-marketplace:Subscribe, aws-marketplace:ViewSubscriptions]
            Resource: "*"
            Condition:
              StringEquals: { "aws:CalledViaLast": bedrock.amazonaws.com }

  # Every route but sign-in and /health needs a token, and a new store has none.
  Api:
    Type: AWS::Serverless::HttpApi
    Properties:
      DefaultRouteSettings: { ThrottlingRateLimit: 50, ThrottlingBurstLimit: 100 }

  # Images, since the models are past the size limit of a ZIP.
  Chat:
    Type: AWS::Serverless::Function
    Metadata: { DockerContext: .., Dockerfile: deploy/Dockerfile, DockerBuildTarget: lambda }
    Properties:
      PackageType: Image
      ImageConfig: { Command: [anamnesis.integrations.aws.chat] }
      Timeout: 30
      Environment:
        Variables:
          ANAMNESIS_READER: !Sub bedrock:global.${ChatModel}
          ANAMNESIS_EMBEDDER: bedrock:amazon.titan-embed-text-v2:0
      Policies: [!Ref ReadsDatabaseUrl, !Ref InvokesModels]
      Events:
        Requests: { Type: HttpApi, Properties: { ApiId: !Ref Api } }

  Consolidate:
    Type: AWS::Serverless::Function
    Metadata: { DockerContext: .., Dockerfile: deploy/Dockerfile, DockerBuildTarget: lambda }
    Properties:
      PackageType: Image
      ImageConfig: { Command: [anamnesis.integrations.aws.consolidate] }
      Timeout: 900
      Environment:
        Variables:
          ANAMNESIS_READER: !Sub bedrock:global.${ChatModel}
          ANAMNESIS_EMBEDDER: bedrock:amazon.titan-embed-text-v2:0
      Policies:
        - !Ref ReadsDatabaseUrl
        - !Ref InvokesModels
        - Statement:
            - { Effect: Allow, Action: "s3:PutObject", Resource: !Sub "${Reports.Arn}/consolidation/*" }
      Events:
        Hourly: { Type: Schedule, Properties: { Schedule: rate(1 hour) } }

  Ops:
    Type: AWS::Serverless::Function
    Metadata: { DockerContext: .., Dockerfile: deploy/Dockerfile, DockerBuildTarget: lambda }
    Properties:
      PackageType: Image
      ImageConfig: { Command: [anamnesis.integrations.aws.ops] }
      Timeout: 280
      Environment:
        Variables:
          COCKROACH_CLUSTER_ID: !Ref CockroachClusterId
          COCKROACH_KEY_SECRET_ARN: !Ref CockroachKeySecretArn
      Policies:
        - !Ref ReadsDatabaseUrl
        - Statement:
            - { Effect: Allow, Action: "s3:PutObject", Resource: !Sub "${Reports.Arn}/ops/*" }
            - !If
              - HasCloudKey
              - { Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref CockroachKeySecretArn }
              - !Ref AWS::NoValue
      Events:
        Often: { Type: Schedule, Properties: { Schedule: rate(5 minutes) } }

Outputs:
  Url:
    Value: !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}
  ReportBucket:
    Value: !Ref Reports
